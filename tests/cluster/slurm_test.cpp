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
