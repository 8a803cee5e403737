#include <filesystem>

#include "support/slurm_cluster.hpp"

namespace joulepod::test {

using ::testing::Each;
constexpr int max_q = max_q_h100_watts;
const std::string wpps_comment =
    R"(--comment={"model":"x","wpps":{"profiles":["max_q","llm_training"]}})";

TEST(RealSlurm, BothSyntaxesSetNativeProfilesOnSeveralNodesBesideASitesOwnHook) {
  NEEDS_SLURM();
  const TempDir site;
  const std::string own = site.write("prolog", "#!/bin/sh\n/bin/touch " + site / "ran\n");
  const SlurmCluster slurm({.model = "b200", .slurm_conf = "Prolog=" + own + '\n'});
  for (const std::string& request : {std::string("--power-profile=max-q-training"), wpps_comment}) {
    const std::string job = slurm.start({"--nodes=2", "--gres=gpu:4", request});
    for (const int number : {1, 2}) {
      EXPECT_TRUE(eventually([&] {
        return slurm.node(number).board(3).requested.ids() == NativeIds{1, 7};
      })) << request;
      EXPECT_EQ(slurm.node(number).board(4).writes, 0);
    }
    slurm.release(job);
    slurm.wait_until_idle();
    for (const int number : {1, 2})
      EXPECT_THAT(slurm.node(number).board(3).requested.ids(), IsEmpty());
  }
  EXPECT_TRUE(file_exists(site / "ran"));
}

TEST(RealSlurm, ThePluginServesAllThreeCommandsAndRefusesABadName) {
  NEEDS_SLURM();
  const SlurmCluster slurm({.nodes = 1, .config = "[profile.quiet]\ncap = \"400W\""});
  for (const Words& command : std::vector<Words>{{"sbatch", "--wrap=true"}, {"srun"}, {"salloc"}}) {
    const Finished refused = slurm.run(command + Words{"--power-profile=max-q-traning"});
    EXPECT_NE(refused.status, 0);
    EXPECT_THAT(refused.err, HasSubstr("did you mean \"max-q-training\""));
  }
  EXPECT_EQ(
      slurm.run({"srun", "--gres=gpu:1", "--power-profile=quiet", "printenv", "JOULEPOD_PROFILE"})
          .out,
      "quiet\n");
  EXPECT_EQ(slurm
                .run({"salloc", "--gres=gpu:1", "--power-profile=max-q-inference", "srun",
                      "printenv", "JOULEPOD_PROFILE"})
                .out,
            "max-q-inference\n");

  slurm.node(1).run({"profile", "set", "max-q-training", "--lock"});
  const std::string job = slurm.submit({"--gres=gpu:1", "--power-profile=max-p-training"}, "true");
  slurm.wait_until_idle();
  EXPECT_THAT(slurm.output_of(job),
              AllOf(HasSubstr("joulepod: max-p-training"), HasSubstr("locked")));
}

TEST(RealSlurm, DoctorFindsAPluginThatWasBuiltForAnotherRelease) {
  NEEDS_SLURM();
  const SlurmCluster slurm({.nodes = 1});
  const auto doctor = [&] { return slurm.run(slurm.node(1).command({"doctor"})); };
  EXPECT_EQ(doctor().status, 0) << doctor().out;

  // The plugin holds its release as the bytes micro, month, year and 0.
  const Words version = words_of(slurm.run({"sbatch", "--version"}).out);
  std::string built;
  for (auto part = version.rbegin(); built.size() < 3; ++part)
    built += static_cast<char>(std::stoi(*part));
  built += '\0';
  std::string earlier = built;
  --earlier[2];
  const std::string stale = slurm.folder().write(
      "spank_joulepod.so",
      replace_all(contents_of(in_build("lib/joulepod/spank_joulepod.so")), built, earlier));
  slurm.folder().write("plugstack.conf", "optional " + stale + '\n');
  EXPECT_EQ(slurm.run({"sbatch", "--power-profile=default", "--wrap=true"}).status, 255);
  EXPECT_EQ(doctor().status, 1);
  EXPECT_THAT(doctor().out, AllOf(HasSubstr("refuses the plugin"), HasSubstr("Incompatible")));
}

/// What sbatch, srun and salloc each say to a deadline, on a host with only the files that
/// configless mode would give it.
Words replies_to_a_deadline(const SlurmCluster& slurm) {
  for (const std::string name : {"slurm.conf", "plugstack.conf"})
    slurm.folder().write("login/" + name, contents_of(slurm.folder() / name));
  Words replies;
  for (const Words& command :
       std::vector<Words>{{"sbatch", "--wrap=true"}, {"srun", "true"}, {"salloc", "true"}}) {
    const Finished done = slurm.run({"SLURM_CONF=" + slurm.folder() / "login/slurm.conf",
                                     command[0], "--finish-by=24h", "--time=5", command[1]});
    EXPECT_EQ(done.status, 0) << done.err;
    replies.push_back(done.err);
  }
  return replies;
}

void add_strict_job_submit(const SlurmCluster& slurm) {
  slurm.folder().write("job_submit.lua",
                       "function slurm_job_submit(job)\n"
                       "  if job.time_limit == 5 then return slurm.SUCCESS end\n"
                       "  slurm.log_user('five minutes only')\n  return slurm.ERROR\nend\n"
                       "function slurm_job_modify() return slurm.SUCCESS end\n");
}

TEST(RealSlurm, ADeadlineThatNoScriptReadsIsSaidToDoNothing) {
  NEEDS_SLURM();
  for (const char* conf : {"", "JobSubmitPlugins=lua\n"}) {
    const SlurmCluster slurm({.nodes = 1, .slurm_conf = conf, .prepare = add_strict_job_submit});
    EXPECT_THAT(replies_to_a_deadline(slurm),
                Each(AllOf(HasSubstr("--finish-by does nothing"), Not(HasSubstr("error")))));
    EXPECT_EQ(slurm.run({"sbatch", "--time=5", "--wrap=true"}).err, "");
  }
}

TEST(RealSlurm, ADeadlineThatTheScriptReadsGetsNoFalseWarning) {
  NEEDS_SLURM();
  const SlurmCluster slurm({.nodes = 1,
                            .config = "[starts]\nenabled = true",
                            .setup_flags = {"--job-submit"},
                            .prepare = add_strict_job_submit});
  const auto only_batch = AllOf(HasSubstr("only a batch job"), Not(HasSubstr("does nothing")));
  EXPECT_THAT(replies_to_a_deadline(slurm), ElementsAre("", only_batch, only_batch));
}

TEST(RealSlurm, LicensesAndReservationsFollowEachNodesHardware) {
  NEEDS_SLURM();
  const SlurmCluster slurm(
      {.slurm_conf = "NodeName=tray NodeHostname=localhost Port=7100 CPUs=16 Gres=gpu:gb200:4\n"
                     "PartitionName=old Nodes=node2\nPartitionName=trays Nodes=tray\n",
       .config = "[accounting]\ncluster = \"dgx-h100\"\npartitions.old = \"dgx-a100\"\n"
                 "nodes.tray = \"dgx-gb200\"\n[budget]\nlicense = \"watts\"\n"
                 "protected_partitions = [\"gpu\", \"old\", \"trays\"]",
       .setup_flags = {"--job-submit"}});
  const auto licenses = [&](const Words& options) {
    const std::string job = slurm.submit(Words{"--hold"} + options, "true");
    return std::string(trim(slurm.run({"squeue", "-h", "-j", job, "--Format=Licenses:0"}).out));
  };
  EXPECT_EQ(licenses({"--partition=old", "--gres=gpu:1"}), "watts:332");
  EXPECT_EQ(licenses({"--partition=old", "--gres=gpu:1", "--exclusive"}), "watts:2656");
  EXPECT_EQ(licenses({"--partition=trays", "--gres=gpu:1", "--exclusive"}), "watts:4136");
  EXPECT_EQ(licenses({"--partition=old,trays", "--gres=gpu:1"}), "watts:1034");
  EXPECT_EQ(licenses({"--gres=gpu:gb200:1", "--exclusive"}), "watts:4136");
  EXPECT_EQ(licenses({"--gres=gpu:1", "--exclusive"}), "watts:8272") << "it may get any node";

  const auto command = [&](const Words& words) {
    return slurm.inside() + Words{joulepod_path()} + words +
           Words{"--config", slurm.folder() / "server.toml"};
  };
  slurm.folder().write("server.toml",
                       contents_of(slurm.node(1).path("config.toml")) +
                           "[server]\nuser = \"root\"\nmunge_socket = \"munge.socket\"\n"
                           "state_dir = \"server\"\n");
  const Process server(command({"server"}));
  ASSERT_TRUE(eventually([&] { return contains(server.err(), "is running"); })) << server.err();
  const Finished set = run(command({"budget", "set", "12kW"}));
  // The three nodes idle at 2 344, 1 834 and 1 784 W, which leaves 6 038 W.
  EXPECT_TRUE(eventually([&] {
    return contains(slurm.run({"scontrol", "show", "reservation"}).out, "watts:999993962 ");
  })) << set.err
      << slurm.run({"scontrol", "show", "reservation"}).out;
}

TEST(RealSlurm, JobsThatShareANodeKeepTheirOwnProfilesAndJoules) {
  NEEDS_SLURM();
  const SlurmCluster slurm({.nodes = 1});
  const FakeNode& node = slurm.node(1);
  const std::string training = slurm.start({"--gres=gpu:3", "--power-profile=max-q-training"});
  node.use_joules(0, 1000.001);
  const std::string serving = slurm.start({"--gres=gpu:4", "--power-profile=max-q-inference"});
  EXPECT_THAT(node.limits(), ElementsAre(max_q, max_q, max_q, 700, 700, 700, 700, 700));
  for (int gpu = 0; gpu < 8; ++gpu) node.use_joules(gpu, 100.007);

  slurm.run({"scancel", training});
  EXPECT_TRUE(eventually([&] { return node.limits() == std::vector(8, 700); }));
  EXPECT_TRUE(node.board(3).lock);
  node.use_joules(6, 0.003);
  slurm.release(serving);
  slurm.wait_until_idle();
  EXPECT_FALSE(node.board(3).lock);
  EXPECT_EQ(node.receipt(training)["gpu_energy_j"], 1300.022);
  EXPECT_EQ(node.receipt(serving)["gpu_energy_j"], 400.031);
}

TEST(RealSlurm, EachTaskOfAnArrayIsItsOwnJob) {
  NEEDS_SLURM();
  const SlurmCluster slurm({.nodes = 1});
  slurm.submit({"--array=0-5", "--gres=gpu:2", "--power-profile=max-q-training"}, "true");
  slurm.wait_until_idle();
  const JsonInput jobs = slurm.node(1).run({"jobs", "--json"}).json()["jobs"];
  EXPECT_EQ(jobs.size(), 6);
  for (const JsonInput& job : jobs) EXPECT_EQ(job["profile"], "max-q-training");
  EXPECT_THAT(slurm.node(1).limits(), Each(700));
}

TEST(RealSlurm, ARequeuedJobKeepsItsProfileAndIsTwoRuns) {
  NEEDS_SLURM();
  const SlurmCluster slurm({.nodes = 1});
  const FakeNode& node = slurm.node(1);
  const std::string job =
      slurm.start({"--gres=gpu:1", "--requeue", "--power-profile=max-q-training"});
  node.use_joules(0, 10);
  std::filesystem::remove(slurm.folder() / (job + ".started"));
  slurm.run({"scontrol", "requeue", job});
  EXPECT_TRUE(eventually([&] { return node.limits()[0] == 700; }));
  ASSERT_TRUE(eventually([&] { return slurm.has_started(job); }, 90));
  EXPECT_EQ(node.limits()[0], max_q);
  node.use_joules(0, 20);
  slurm.release(job);
  slurm.wait_until_idle();
  const JsonInput runs = node.run({"jobs", job, "--json"}).json()["jobs"];
  ASSERT_EQ(runs.size(), 2);
  EXPECT_EQ(runs[0]["gpu_energy_j"], 20);
  EXPECT_EQ(runs[1]["gpu_energy_j"], 10);
}

TEST(RealSlurm, TheAgentRepairsAMissedEpilogAndSparesALiveJobWithNoStep) {
  NEEDS_SLURM();
  const SlurmCluster slurm({.config = "[agent]\ninterval = \"50ms\"\ngrace = \"100ms\""});
  slurm.folder().write("joulepod-epilog.d/50-joulepod", "#!/bin/sh\n");
  const std::array agents{slurm.node(1).start_agent(slurm.inside()),
                          slurm.node(2).start_agent(slurm.inside())};
  const Finished allocated = slurm.run(
      {"salloc", "--no-shell", "--nodes=2", "--gres=gpu:8", "--power-profile=max-q-training"});
  ASSERT_EQ(allocated.status, 0) << allocated.err;
  EXPECT_TRUE(eventually([&] { return slurm.node(2).limits()[0] == max_q; }));
  EXPECT_FALSE(eventually([&] { return slurm.node(2).limits()[0] == 700; }, 2));
  slurm.run({"scancel", "5000"});
  for (const int number : {1, 2}) {
    EXPECT_TRUE(eventually([&] { return slurm.node(number).limits() == std::vector(8, 700); }));
    EXPECT_EQ(slurm.node(number).receipt("5000")["end_estimated"], true);
  }
}

TEST(RealSlurm, AHostileCommentRunsNothingAndDrainsNothing) {
  NEEDS_SLURM();
  const SlurmCluster slurm({.nodes = 1});
  const std::string planted = slurm.folder() / "planted";
  for (const std::string& comment :
       Words{R"({"wpps":{"profiles":["$(touch )" + planted + R"();`id`","../../x\n\u001b[2J"]}})",
             "{\"wpps\":" + std::string(900, '['), "a|b\n{\"wpps\"\xff\xfe %s%n"}) {
    const std::string job = slurm.submit({"--gres=gpu:8", "--comment=" + comment}, "echo ran");
    slurm.wait_until_idle();
    EXPECT_THAT(slurm.output_of(job), AllOf(HasSubstr("joulepod: the comment"), HasSubstr("ran"),
                                            Not(HasSubstr("\x1b"))));
  }
  EXPECT_FALSE(file_exists(planted));
  EXPECT_EQ(slurm.node(1).writes(), 0);
  EXPECT_EQ(slurm.run({"sinfo", "--noheader", "--format=%T"}).out, "idle\n");
}

TEST(RealSlurm, ATwoNodeJobIsChargedItsCountersAndJoinsSacctsRecord) {
  NEEDS_SLURM();
  NEEDS_PROGRAM("slurmdbd");
  const SlurmCluster slurm({.accounting = true});
  const std::string job =
      slurm.start({"--nodes=2", "--gres=gpu:2", "--job-name=a|b", "--comment=x|y\nz"});
  ASSERT_TRUE(eventually([&] { return slurm.node(2).status()["jobs"].size() == 1; }));
  slurm.node(1).use_joules(0, 123456.789);
  slurm.node(2).use_joules(1, 0.002);
  slurm.node(2).use_joules(2, 77);
  slurm.release(job);
  slurm.wait_until_idle();
  ASSERT_TRUE(eventually(
      [&] {
        return contains(slurm.run({"sacct", "-X"}).out, "COMPLETED");
      },
      60));

  EXPECT_THAT(slurm.node(1).receipt(job)["notes"].dump(), HasSubstr("also ran on node2"));

  const FakeNode head;
  for (int repeat = 0; repeat < 2; ++repeat)
    head.run({"import", slurm.node(1).path("state"), slurm.node(2).path("state/ledger.sqlite")});
  EXPECT_EQ(slurm.run(head.command({"import", "--sacct", "--from", "1h", "--json"}))
                .json()["jobs_joined"],
            1);
  const std::string columns =
      "--format=JobID,JobName,User,Partition,State,Start,End,NodeList,AllocTRES%60";
  for (const Words& form :
       std::vector<Words>{{"--json"}, {columns}, {"-P", columns + ",Comment"}, {"-p", columns}}) {
    const std::string saved =
        slurm.folder().write("sacct.txt", slurm.run(Words{"sacct"} + form).out);
    EXPECT_EQ(FakeNode().run({"import", saved, "--json"}).json()["jobs_added"], 1)
        << contents_of(saved);
    EXPECT_EQ(head.run({"import", saved, "--json"}).json()["jobs_added"], 0);
  }
  const JsonInput jobs = head.run({"jobs", "--json"}).json()["jobs"];
  ASSERT_EQ(jobs.size(), 1);
  EXPECT_EQ(jobs[0]["gpu_energy_j"], 123456.791);
  EXPECT_EQ(jobs[0]["name"], "a|b");
  EXPECT_EQ(jobs[0]["nodes"], "node[1-2]");
  EXPECT_EQ(jobs[0]["gpus"], 4);
}

}  // namespace joulepod::test
