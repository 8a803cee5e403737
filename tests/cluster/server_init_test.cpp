#include <sys/stat.h>

#include <filesystem>

#include "base/os/users.hpp"
#include "support/slurm_cluster.hpp"

namespace joulepod::test {

class ServerInit : public ::testing::Test {
 protected:
  void SetUp() override {
    NEEDS_ROOT()
    NEEDS_PROGRAM("openssl")
  }

  [[nodiscard]] Finished init(const std::string& url = "https://head.example.org:9584") const {
    return joulepod({"server", "init", "--config", config, "--url", url});
  }
  [[nodiscard]] std::string owner_and_mode(const std::string& name) const {
    return std::string(trim(run({"stat", "-L", "--format=%U:%G %a", folder / name}).out));
  }
  [[nodiscard]] std::string all_files() const {
    return run({"sh", "-c", R"(ls -lAi --full-time "$0"; cat "$0"/*)", folder.path()}).out;
  }
  /// It must refuse, and change no file.
  [[nodiscard]] std::string refusal(
      const std::string& url = "https://head.example.org:9584") const {
    const std::string before = all_files();
    const Finished done = init(url);
    EXPECT_EQ(done.status, 2) << done.err;
    EXPECT_EQ(done.out, "");
    EXPECT_EQ(all_files(), before);
    return done.err;
  }

  TempDir folder;
  std::string head = "[server]\nuser = \"daemon\"\n";
  std::string config = folder.write("config.toml", head);
};

TEST_F(ServerInit, GivesFilesTheirOwnersAndModesAndChangesNothingTheSecondTime) {
  const Finished first =
      run({"sh", "-c", R"(umask 077; exec "$@")", "sh", joulepod_path(), "server", "init",
           "--config", config, "--url", "https://head.example.org:9584"});
  ASSERT_EQ(first.status, 0) << first.err;
  EXPECT_EQ(owner_and_mode("server.key"), "daemon:root 600");
  EXPECT_EQ(owner_and_mode("server.pem"), "root:root 644");
  EXPECT_THAT(contents_of(config), HasSubstr("listen = \"0.0.0.0:9584\""));
  EXPECT_THAT(first.out, AllOf(HasSubstr(contents_of(folder / "server.pem")),
                               HasSubstr(fmt::format("user = \"{}\"", user_named("daemon")->uid)),
                               Not(HasSubstr("PRIVATE")), Not(HasSubstr("observe"))));
  EXPECT_THAT(run({"openssl", "x509", "-noout", "-text", "-in", folder / "server.pem"}).out,
              AllOf(HasSubstr("CA:FALSE"), HasSubstr("DNS:head.example.org")));

  const std::string before = all_files();
  const Finished second = joulepod({"server", "init", "--config", config});
  EXPECT_EQ(second.out, first.out);
  EXPECT_THAT(second.err, AllOf(HasSubstr("Nothing was changed"), Not(HasSubstr("warning"))));
  EXPECT_THAT(joulepod({"server", "init", "--config", config, "--observe"}).out,
              HasSubstr("[node]\nobserve = true\n"));
  EXPECT_EQ(all_files(), before);
  EXPECT_THAT(refusal("https://other.example.org:9584"), HasSubstr("config.toml:2: url is"));

  std::filesystem::remove(folder / "server.pem");
  EXPECT_THAT(refusal(), HasSubstr("server.pem; put it back"));
  std::filesystem::remove(folder / "server.key");
  const Finished renewed = init();
  EXPECT_EQ(renewed.status, 0) << renewed.err;
  EXPECT_NE(renewed.out, first.out);
}

TEST_F(ServerInit, KeepsEveryLineOfAConfigWithItsLinkOwnerAndMode) {
  const std::string top = "# Ours.\n[site]\nsite = \"germany\"\n[server]  # the head\n";
  const std::string rest = "user = \"daemon\"\nlisten = \"10.0.0.1:9000\"\n[budget]\n";
  const std::string real = folder.write("real.toml", top + rest);
  std::filesystem::remove(config);
  std::filesystem::create_symlink(real, config);
  run({"sh", "-c", R"(chgrp daemon "$0" && chmod 640 "$0")", real});
  const Finished done = init();
  ASSERT_EQ(done.status, 0) << done.err;
  EXPECT_THAT(done.err, Not(HasSubstr("warning")));
  EXPECT_TRUE(std::filesystem::is_symlink(config));
  EXPECT_EQ(owner_and_mode("real.toml"), "root:daemon 640");
  EXPECT_EQ(contents_of(real), top +
                                   "url = \"https://head.example.org:9584\"\n"
                                   "tls_certificate = \"server.pem\"\ntls_key = \"server.key\"\n"
                                   "ca_file = \"server.pem\"\n" +
                                   rest);
}

TEST_F(ServerInit, KeepsASitesOwnCertificateAndNeverPrintsAKeyBesideIt) {
  const std::string both = run({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                                "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=ours", "-addext",
                                "subjectAltName=DNS:head.example.org", "-keyout", "-"})
                               .out;
  ::chmod(folder.write("ours.pem", both).c_str(), 0600);
  folder.write("config.toml", head + "tls_certificate = \"ours.pem\"\ntls_key = \"ours.pem\"\n");
  EXPECT_THAT(refusal("https://other.example.org:9584"), HasSubstr("hostname mismatch"));

  const Finished done = init();
  ASSERT_EQ(done.status, 0) << done.err;
  EXPECT_THAT(done.out, AllOf(HasSubstr("BEGIN CERTIFICATE"), Not(HasSubstr("PRIVATE"))));
  EXPECT_THAT(done.err, HasSubstr("daemon, who cannot read"));
  EXPECT_EQ(contents_of(folder / "ours.pem"), both);
  EXPECT_EQ(owner_and_mode("ours.pem"), "root:root 600");
  EXPECT_FALSE(std::filesystem::exists(folder / "server.key"));
}

TEST_F(ServerInit, RefusesWhatNoNodeCouldUseBeforeItWritesAnything) {
  for (const char* url : {"https://a,DNS:b:9584", "https://head/path", "https://", "https://h:0",
                          "http://127.0.0.1:9584", "https://a\"b:9584"}) {
    EXPECT_THAT(refusal(url), HasSubstr("--url: ")) << url;
  }
  EXPECT_THAT(refusal("https://head"), HasSubstr("port 443"));
  const std::pair<std::string, const char*> cases[] = {
      {head + "listen = \"127.0.0.1:9584\"", "config.toml:3: no node can reach"},
      {head + "ca_file = \"ca.pem\"", "config.toml:3: the config trusts an authority"},
      {head + "tls_certificate = \"a.pem\"\ntls_key = \"a.key\"", "a.pem; put it back"},
      {head + "ca_certificate = 'a.pem'", "config.toml:3: ca_certificate needs"},
      {head + "[node]\nname = ", "config.toml:4"},
      {"server = { user = \"daemon\" }", "under a line [server]"},
      {"[server]\nuser = \"no-such-user\"", "install joulepod-server"}};
  for (const auto& [text, message] : cases) {
    folder.write("config.toml", text + '\n');
    EXPECT_THAT(refusal(), HasSubstr(message));
  }
  folder.write("config.toml", head);
  folder.write("server.key", "a site's key");
  EXPECT_THAT(refusal(), HasSubstr("server.pem; put it back"));
}

TEST_F(ServerInit, LeadsToTheFirstReportOverTlsWithRealMunge) {
  NEEDS_SLURM();
  const SlurmCluster slurm({.nodes = 1});
  // In the cluster's own network, this address is on loopback but is no interface's. So the server
  // takes whoever calls it there for another host.
  ASSERT_EQ(slurm.run({"ip", "route", "add", "local", "192.0.2.0/24", "dev", "lo"}).status, 0);
  const Words inside = slurm.inside() + Words{"no_proxy=*"};
  const Words as_daemon{"setpriv", "--reuid=daemon", "--regid=daemon", "--clear-groups"};
  const FakeNode& node = slurm.node(1);
  const std::string program = node.public_program();
  folder.write("config.toml",
               head + fmt::format("munge_socket = \"{}\"\nreport_interval = \"200ms\"\n",
                                  slurm.folder() / "munge.socket"));

  const Finished made = init("https://192.0.2.9:9584");
  ASSERT_EQ(made.status, 0) << made.err;
  const Process server(
      inside + as_daemon +
      Words{program, "server", "--config", config, "--state-dir", slurm.folder() / "server"});
  ASSERT_TRUE(eventually([&] { return contains(server.err(), "is running"); })) << server.err();
  node.configure(made.out);
  const auto agent = node.start_agent(inside);

  const std::string job = slurm.start({"--uid=nobody", "--gres=gpu:1"});
  node.use_joules(0, 500.001);
  slurm.release(job);
  slurm.wait_until_idle();
  const Words report = inside + Words{program, "report", "--by", "user", "--config", config};
  EXPECT_TRUE(eventually([&] { return contains(run(report).out, "nobody"); }))
      << run(report).err << agent->err();

  const auto role_of = [&](const Words& user, const Words& flags) {
    return run(inside + user +
               Words{program, "login", "--json", "--config", node.path("config.toml")} + flags)
        .json()["role"];
  };
  EXPECT_EQ(role_of({}, {}), "administrator");
  EXPECT_EQ(role_of(as_daemon, {}), "user");
  EXPECT_EQ(role_of(as_daemon, {"--server", "https://127.0.0.1:9584"}), "administrator");

  // A node trusts that certificate, and no other of the same names.
  const TempDir other;
  node.configure(joulepod({"server", "init", "--url", "https://192.0.2.9:9584", "--config",
                           other.write("config.toml", contents_of(config))})
                     .out);
  EXPECT_THAT(run(inside + node.command({"login"})).err,
              AllOf(HasSubstr("cannot reach"), HasSubstr("certificate")));
}

}  // namespace joulepod::test
