#include "support/fake_node.hpp"
#include "support/testing.hpp"

namespace joulepod::test {

TEST(Doctor, SaysHowToFixEachFault) {
  const FakeNode node;
  node.change(3, [](fake::Board& board) { board.persistent = false; });
  const TempDir etc;
  const Words conf{
      "SLURM_CONF=" +
      etc.write("slurm.conf", "GpuFreqDef=high\nProlog=/site/prolog\nPrologFlags=Serial\n")};
  const Finished before = node.run({"doctor", "--json"}, conf);
  EXPECT_EQ(before.status, 1);
  EXPECT_THAT(before.out, AllOf(HasSubstr("nvidia-persistenced"), HasSubstr("add Alloc"),
                                HasSubstr("remove GpuFreqDef"), HasSubstr("slurm setup")));

  EXPECT_THAT(node.run({"slurm", "setup"}, conf).out,
              AllOf(HasSubstr("PrologFlags=Serial,Alloc"), HasSubstr("optional ")));
  EXPECT_FALSE(file_exists(etc / "plugstack.conf"));
  node.run({"slurm", "setup", "--install"}, conf);
  EXPECT_EQ(node.run({"doctor"}, conf).status, 0);
  EXPECT_THAT(node.run({"slurm", "setup", "--install"}, conf).out, HasSubstr("nothing to do"));
  EXPECT_THAT(contents_of(etc / "slurm.conf.before-joulepod"), HasSubstr("Prolog=/site/prolog"));

  node.configure("[node]\non_drift = \"repiar\"");
  EXPECT_THAT(node.run({"doctor"}, conf).out, HasSubstr("config.toml:3"));
  EXPECT_EQ(node.writes(), 0);
}

/// The warnings and errors of one check, each as "severity: message; remedy".
Words faults_in(const Finished& doctor, const std::string& check) {
  Words faults;
  const JsonInput answer = doctor.json();
  for (const JsonInput& each : answer["checks"]) {
    if (each["check"] != check || each["severity"] == "ok") continue;
    faults.push_back(fmt::format("{}: {}; {}", each["severity"].get<std::string>(),
                                 each["message"].get<std::string>(),
                                 each["remedy"].get<std::string>()));
  }
  return faults;
}

TEST(Doctor, FlagsABaselineUnderTheDefault) {
  const FakeNode node;
  node.run({"profile", "set", "max-q-training", "--gpus", "0"});
  EXPECT_THAT(faults_in(node.run({"doctor", "--json"}), "baseline"), IsEmpty());
  for (const int gpu : {2, 5})
    node.change(gpu, [](fake::Board& board) { board.limit = 225 * units::W; });
  EXPECT_THAT(faults_in(node.run({"doctor", "--json"}), "baseline"),
              ElementsAre(AllOf(HasSubstr("warning: GPU 2,5"), HasSubstr("225 W"),
                                HasSubstr("profile restore --to-default"))));
}

TEST(Doctor, NeedsTheServersUserWhereMungeIsUsed) {
  const FakeNode node("h100", 1);
  const auto faults = [&](const std::string& keys, const Words& environment = {}) {
    node.configure("[server]\nurl = \"http://127.0.0.1:1\"\n" + keys);
    return join(faults_in(node.run({"doctor", "--json"}, environment), "server"), "\n");
  };
  const std::string absent = "user = \"no-such-user\"\n";
  EXPECT_THAT(faults(absent), HasSubstr("error: this host has no user \"no-such-user\""));
  EXPECT_THAT(faults(absent + "token_file = \"token\""), HasSubstr("warning: this host has no"));
  EXPECT_THAT(faults(absent, {"JOULEPOD_TOKEN=x"}), Not(HasSubstr("no user")));
  EXPECT_THAT(faults("user = \"998\""), Not(HasSubstr("no user")));
}

TEST(Doctor, SaysHowTheServerBecomesASlurmOperator) {
  const FakeNode node("h100", 1);
  const TempDir etc;
  etc.write("scontrol",
            "#!/bin/sh\necho 'UserName=bin(2) DefAccount=a DefWckey= AdminLevel=None'\n"
            "echo 'UserName=far(54321) DefAccount=a DefWckey= AdminLevel=Operator'\n");
  const auto faults = [&](const std::string& user, const std::string& conf) {
    node.configure("[server]\nurl = \"http://127.0.0.1:1\"\nuser = \"" + user + '"');
    const Words environment{"PATH=" + etc.path(), "SLURM_CONF=" + etc.write("slurm.conf", conf)};
    return join(faults_in(node.run({"doctor", "--json"}, environment), "slurm"), "\n");
  };
  const std::string database = "AccountingStorageType=accounting_storage/slurmdbd\n";
  EXPECT_THAT(faults("daemon", database),
              HasSubstr("sacctmgr add user daemon account=root adminlevel=operator"));
  EXPECT_THAT(faults("bin", database), HasSubstr("sacctmgr modify user bin set"));
  EXPECT_THAT(faults("daemon", "SlurmUser=slurm\n"), HasSubstr("as Slurm's own user slurm"));
  EXPECT_THAT(faults("54321", database), Not(HasSubstr("operator")));
  EXPECT_THAT(faults("1", "SlurmUser=daemon\n"), Not(HasSubstr("operator")));
  EXPECT_THAT(faults("0", "SlurmUser=slurm\n"), Not(HasSubstr("operator")));
}

TEST(Doctor, FindsAHookThatWouldDrainTheNodeAndLicensesWithoutBackfill) {
  const FakeNode node("h100", 1);
  node.configure("[budget]\nlicense = \"watts\"\n[accounting.partitions]\nold = \"dgx-a10\"");
  const TempDir etc;
  etc.write("prolog.sh", "#!/bin/sh\njoulepod slurm prolog\n");
  const Finished doctor = node.run(
      {"doctor", "--json"},
      {"SLURM_CONF=" + etc.write("slurm.conf", "Prolog=prolog.sh\nEpilog=joulepod-epilog.d/*\n")});
  EXPECT_THAT(join(faults_in(doctor, "slurm"), "\n"),
              AllOf(HasSubstr("slurm.conf:2: there is no"), HasSubstr("add bf_licenses"),
                    Not(HasSubstr("no prolog"))));
  EXPECT_THAT(faults_in(doctor, "config"),
              ElementsAre(AllOf(HasSubstr("config.toml:4"), HasSubstr("dgx-a100"))));
}

}  // namespace joulepod::test
