#include <csignal>
#include <filesystem>
#include <fstream>

#include "base/os/local_socket.hpp"
#include "inputs/slurm_conf/private_data.hpp"
#include "support/slurm_cluster.hpp"

namespace joulepod::test {
namespace {

const Words as_user_nobody{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"};
const Words other_users_job{"SLURM_JOB_UID=1", "SLURM_JOB_USER=mallory",
                            "SLURM_JOB_ACCOUNT=skunkworks"};

auto names_no_other_job() {
  return AllOf(Not(HasSubstr("mallory")), Not(HasSubstr("skunkworks")), Not(HasSubstr("job 7770")),
               Not(HasSubstr("\"7770")), Not(HasSubstr(" 77701 ")), Not(HasSubstr(" 77702 ")));
}

/// Jobs 77701 and 11 have ended, and 77702 and 12 run. The first of each pair is another user's.
class SharedNode : public FakeNode {
 public:
  explicit SharedNode(const std::string& private_data) : FakeNode("h100", 4) {
    configure("[agent]\ninterval = \"100ms\"\nrun_users = [\"nobody\"]");
    set_private_data(private_data);
    prolog("77701", "0", "", other_users_job);
    prolog("11", "1");
    use_joules(0, 900);
    use_joules(1, 500);
    epilog("77701", other_users_job);
    epilog("11");
    prolog("77702", "0", "max-q-training", other_users_job);
    prolog("12", "1");
  }

  void set_private_data(const std::string& list) const {
    std::ofstream(path("slurm.conf")) << "ClusterName=pod\nPrivateData=" << list << '\n';
  }
  Finished as_user(const Words& arguments) const {
    return test::run(command_as_nobody(arguments), {"SLURM_CONF=" + path("slurm.conf")});
  }
  /// The files that name the other user, of those that the user nobody can find and read.
  [[nodiscard]] std::string telling_files() const {
    return test::run(as_user_nobody + Words{"grep", "-rlsa", "mallory", path("state"),
                                            runtime_folder(), path("jobs"),
                                            path("jobs/77702/username")})
        .out;
  }
  [[nodiscard]] bool user_can_read(const std::string& name) const {
    return test::run(as_user_nobody + Words{"cat", path(name)}).status == 0;
  }
};

}  // namespace

TEST(PrivateData, IsReadAsSlurmReadsIt) {
  const TempDir folder;
  const auto hides = [&](const std::string& text) {
    return slurm_hides_jobs(folder.write("slurm.conf", text));
  };
  folder.write("more.conf", "privatedata = Usage,JOBS # ours\n");
  EXPECT_EQ(hides("Include more.conf\n"), true);
  EXPECT_EQ(hides("PrivateData=all\n"), true);
  EXPECT_EQ(hides("PrivateData=accounts,cloud,usage,users\n#PrivateData=jobs\n"), false);
  EXPECT_EQ(hides("PrivateData=jobs\nPrivateData=nodes\n"), false);
  EXPECT_EQ(hides("Include missing.conf\n"), std::nullopt);
  EXPECT_EQ(hides(""), std::nullopt);
}

TEST(PrivateData, NewFilesAreClosedFromTheStart) {
  NEEDS_ROOT();
  const SharedNode node("jobs");
  EXPECT_EQ(node.telling_files(), "");
  EXPECT_FALSE(node.user_can_read("jobs/77702/profiles"));
  EXPECT_TRUE(node.user_can_read("jobs/12/status"));

  // The ledger that takes a damaged one's place.
  std::ofstream(node.path("state/ledger.sqlite")) << std::string(5000, 'x') << "mallory";
  node.epilog("77702", other_users_job);
  EXPECT_EQ(node.receipt("77702")["user"], "mallory");
  EXPECT_EQ(node.telling_files(), "");
}

TEST(PrivateData, FilesThatExistFollowTheSettingBothWays) {
  NEEDS_ROOT();
  const SharedNode node("usage");
  std::filesystem::create_directory(node.path("state/parked-usage"));
  for (const char* name :
       {"ledger.sqlite.damaged-1", "journal.json.damaged", "parked-usage/1.json"})
    std::ofstream(node.path("state/") + name) << "mallory";
  const std::string open_files = node.telling_files();
  EXPECT_THAT(open_files, AllOf(HasSubstr("ledger.sqlite\n"), HasSubstr("journal.json\n"),
                                HasSubstr("username"), HasSubstr("1.json")));
  EXPECT_THAT(node.as_user({"jobs"}).out, HasSubstr("mallory"));

  node.set_private_data("Jobs");
  EXPECT_THAT(node.as_user({"jobs"}).err, HasSubstr("PrivateData=jobs"));
  EXPECT_THAT(node.run({"doctor"}).out, HasSubstr("users can still read"));
  node.prolog("13", "");
  EXPECT_EQ(node.telling_files(), "");
  EXPECT_TRUE(node.user_can_read("jobs/12/status"));

  // A slurm.conf that is gone opens nothing.
  std::filesystem::remove(node.path("slurm.conf"));
  node.prolog("13", "");
  EXPECT_EQ(node.telling_files(), "");

  // The agent is not told where slurm.conf is.
  const auto agent = node.start_agent();
  node.set_private_data("usage");
  EXPECT_TRUE(eventually([&] { return contains(node.as_user({"jobs"}).out, "mallory"); }));
  EXPECT_TRUE(node.user_can_read("jobs/77702/username"));
  EXPECT_TRUE(node.user_can_read("state/journal.json"));
  node.set_private_data("all");
  EXPECT_TRUE(eventually([&] { return node.telling_files().empty(); })) << node.telling_files();
}

TEST(PrivateData, TheStoredSettingHoldsWhereNoSlurmConfCanBeRead) {
  const FakeNode node("h100", 1);
  std::filesystem::create_directory(node.path("state"));
  std::filesystem::copy_file(in_source("tests/stored/privacy-1.json"),
                             node.path("state/privacy.json"));
  node.prolog("1", "0");
  EXPECT_EQ(std::filesystem::status(node.path("state/journal.json")).permissions(),
            std::filesystem::perms{0600});
}

TEST(PrivateData, TheAgentGivesAUserTheirOwnJobs) {
  NEEDS_ROOT();
  const SharedNode node("jobs");
  const auto agent = node.start_agent();
  const Words site{"--json", "--grid", "100g/kWh", "--pue", "1.2"};
  EXPECT_EQ(node.as_user(Words{"jobs", "11"} + site).json(),
            node.run(Words{"jobs", "11"} + site).json());
  EXPECT_THAT(node.as_user({"jobs", "77701"}).err, HasSubstr("has no job"));
  EXPECT_THAT(node.as_user({"jobs", "--user", "mallory"}).err, HasSubstr("only your own jobs"));
  EXPECT_THAT(node.as_user({"report", "--grid", node.path("config.toml")}).err,
              HasSubstr("reads no file for a user"));
  EXPECT_THAT(node.as_user({"calibrate", "--jobs"}).err, HasSubstr("only root can open"));

  for (const Words& command : std::vector<Words>{{"jobs"},
                                                 {"jobs", "--csv"},
                                                 {"report"},
                                                 {"report", "--audit"},
                                                 {"profile", "status"},
                                                 {"profile", "status", "--json"},
                                                 {"profile", "set", "max-q-training", "--json"},
                                                 {"profile", "restore", "--dry-run", "--json"}}) {
    const Finished done = node.as_user(command);
    EXPECT_EQ(done.status, 0) << done.err;
    EXPECT_THAT(done.out, AllOf(HasSubstr("nobody"), names_no_other_job())) << join(command, " ");
  }
  const TempDir pages;
  std::filesystem::permissions(pages.path(), std::filesystem::perms::all);
  node.as_user({"report", "--html", pages / "report.html"});
  EXPECT_THAT(contents_of(pages / "report.html"), AllOf(HasSubstr("nobody"), names_no_other_job()));

  const JsonInput gpu = node.as_user({"profile", "status", "--json"}).json()["gpus"][0];
  EXPECT_EQ(gpu["origin"], "another user's job (--power-profile)");
  EXPECT_EQ(gpu["in_sync"], true);
  EXPECT_THAT(node.as_user({"doctor"}).out,
              AllOf(HasSubstr("users see only their own"), names_no_other_job()));
}

TEST(PrivateData, TheAgentTrustsNoQuery) {
  NEEDS_ROOT();
  const SharedNode node("jobs");
  const auto agent = node.start_agent();
  const Folder state = must(Folder::open(node.path("state"), Folder::Missing::fail));
  const auto ask = [&](const std::string& rest) {
    return must(
        ask_local_server(state, "agent.sock", R"({"action":"query",)" + rest + '}', 20 * units::s));
  };
  // Root has no job here, so all four are others'.
  EXPECT_THAT(ask(R"("subject":"journal")"),
              AllOf(HasSubstr("hidden-2"), Not(HasSubstr("nobody")), names_no_other_job()));
  EXPECT_THAT(ask(R"("subject":"jobs","formats":["text"],"settings":{"site":")" +
                  node.path("config.toml") + R"("})"),
              HasSubstr("reads no file for a user"));
  EXPECT_THAT(ask(R"("subject":"report")"), HasSubstr("one or two formats"));
  EXPECT_THAT(ask(R"("subject":7)"), HasSubstr("\"bad_input\":true"));
}

TEST(PrivateData, AQueryThatHangsHoldsUpNothingElse) {
  NEEDS_ROOT();
  const SharedNode node("jobs");
  const auto agent = node.start_agent();
  // The worker waits in its config for a writer. The agent has read its own already.
  const std::string config = node.path("config.toml");
  const std::string users_config = node.path("users.toml");
  std::filesystem::rename(config, users_config);
  ASSERT_EQ(::mkfifo(config.c_str(), 0600), 0);
  const auto user_command = [&](const Words& arguments) {
    return node.command_as_nobody(arguments) + Words{"--config", users_config};
  };
  const Process stuck(user_command({"jobs"}));
  const std::string children = fmt::format("/proc/{0}/task/{0}/children", agent->pid());
  ASSERT_TRUE(eventually([&] { return !read_kernel_file(children).empty(); }));
  std::filesystem::remove(config);
  std::filesystem::copy_file(users_config, config);

  EXPECT_EQ(run(user_command({"profile", "set", "max-q-training"})).status, 0);
  EXPECT_EQ(node.limits()[1], max_q_h100_watts);
  EXPECT_EQ(run(user_command({"jobs", "11"})).status, 0);
  EXPECT_EQ(agent->stop(SIGTERM).status, 0);
}

TEST(PrivateData, AUsersRunPrintsItsReceipt) {
  NEEDS_ROOT();
  const SharedNode node("jobs");
  const auto agent = node.start_agent();
  const auto run_on = [&](const std::string& gpus, const std::string& site) {
    return node
        .as_user(
            {"run", "--profile", "max-q-training", "--gpus", gpus, "--site", site, "--", "true"})
        .err;
  };
  EXPECT_THAT(run_on("2", "germany"), AllOf(HasSubstr("Job run-node1-1"), HasSubstr("CO2e")));
  std::ofstream(node.path("site.toml")) << "site = \"germany\"\n";
  EXPECT_THAT(run_on("2", node.path("site.toml")),
              AllOf(HasSubstr("Job run-node1-2"), HasSubstr("the node's own site")));
  EXPECT_THAT(run_on("0", "germany"), HasSubstr("another user's job has some of those GPUs"));
}

TEST(PrivateData, WithNoAgentAUserIsToldWhy) {
  NEEDS_ROOT();
  const SharedNode node("jobs");
  for (const Words& command :
       std::vector<Words>{{"jobs"}, {"report"}, {"profile", "status"}, {"profile", "list"}}) {
    EXPECT_THAT(node.as_user(command).err,
                HasSubstr("PrivateData=jobs, so without root this needs the agent"));
  }
  const TempDir home;
  std::filesystem::permissions(home.path(), std::filesystem::perms::all);
  EXPECT_THAT(run(node.command_as_nobody({"run", "--observe", "--", "true"}),
                  {"XDG_STATE_HOME=" + home.path()})
                  .err,
              HasSubstr("Job run-node1-1"));
}

}  // namespace joulepod::test
