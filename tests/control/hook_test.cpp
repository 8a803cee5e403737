#include <filesystem>
#include <fstream>

#include "support/slurm_cluster.hpp"

namespace joulepod::test {

using ::testing::Each;
constexpr int capped = max_q_h100_watts;

TEST(Hooks, TouchOnlyTheJobsGpus) {
  const FakeNode node("h100", 4);
  node.prolog("1", "1,2", "max-q-training");
  EXPECT_THAT(node.limits(), ElementsAre(700, capped, capped, 700));
  EXPECT_EQ(contents_of(node.path("jobs/1/uuids")), node.uuid(1) + '\n' + node.uuid(2) + '\n');
  node.epilog("1");
  EXPECT_THAT(node.limits(), Each(700));
  EXPECT_EQ(node.board(0).writes + node.board(3).writes, 0);
  EXPECT_FALSE(std::filesystem::exists(node.path("jobs/1")));
}

TEST(Hooks, FollowGresConfToTheDeviceThatNvmlListsThird) {
  const FakeNode node("h100", 3);
  node.change_all([](fake::Board& board) { board.minor = 2 - board.minor; });
  const TempDir etc;
  etc.write("gres.conf", "Name=gpu File=/dev/nvidia[0-2]\n");
  node.prolog("1", "0", "max-q-training", {"SLURM_CONF=" + etc / "slurm.conf"});
  EXPECT_THAT(node.limits(), ElementsAre(700, 700, capped));
  node.use_joules(2, 9);
  node.epilog("1");
  EXPECT_EQ(node.receipt("1")["gpu_energy_j"], 9);
}

TEST(Hooks, CountByMinorNumberUnderAutoDetectNvidiaAndLetShardsStartTogether) {
  const FakeNode node("h100", 3);
  node.change_all([](fake::Board& board) { board.minor = 2 - board.minor; });
  const TempDir etc;
  etc.write("gres.conf", "AutoDetect=nvidia\nName=shard Count=12\n");
  for (const char* job : {"1", "2"})
    node.prolog(job, "0", "max-q-training", {"SLURM_CONF=" + etc / "slurm.conf"});
  EXPECT_THAT(node.limits(), ElementsAre(700, 700, capped));
  EXPECT_EQ(node.status()["jobs"].size(), 2);
}

TEST(Hooks, ResolveUuidsInCudaVisibleDevices) {
  const FakeNode node("h100", 3);
  node.change(2, [](fake::Board& board) { board.slices = {3, 4}; });
  const std::string slice = fake::uuid_of(*node.machine(), 2, 1);
  node.prolog("1", "0,1", "max-q-training", {"CUDA_VISIBLE_DEVICES=" + node.uuid(1) + ',' + slice});
  EXPECT_THAT(node.limits(), ElementsAre(700, capped, capped));
}

TEST(Hooks, FindWholeBoardsAmongDetectedSlicesInEitherOrderOfSlurm) {
  const TempDir etc;
  etc.write("gres.conf", "AutoDetect=nvml\n");
  // Slurm 22.05 counts GPU 0's slices first, and later releases, which give a start time, last.
  for (const auto& [index, release] : {std::pair{"3", "A=1"}, {"1", "SLURM_JOB_START_TIME=1"}}) {
    const FakeNode node("h100", 4);
    node.change(0, [](fake::Board& board) { board.slices = {3, 4}; });
    const std::string slice = fake::uuid_of(*node.machine(), 0, 1);
    node.prolog("1", "0,1", "max-q-training",
                {"SLURM_CONF=" + etc / "slurm.conf", release,
                 fmt::format("CUDA_VISIBLE_DEVICES={},{}", index, slice)});
    EXPECT_THAT(node.limits(), ElementsAre(capped, 700, capped, 700)) << release;
  }
}

TEST(Hooks, ListAJobOnASliceUnderItsGpuInstanceForDcgmExporter) {
  const FakeNode node("h100", 2);
  node.configure("[slurm]\ndcgm_job_mapping_dir = \"mapping\"");
  node.change(1, [](fake::Board& board) { board.slices = {3, 4}; });
  const std::string slice = fake::uuid_of(*node.machine(), 1, 1);
  node.prolog("7", "2", "", {"CUDA_VISIBLE_DEVICES=" + slice});
  EXPECT_EQ(contents_of(node.path("mapping/1.8")), "7\n");
  EXPECT_EQ(contents_of(node.path("mapping/1")), "7\n");
  node.epilog("7");
  EXPECT_TRUE(std::filesystem::is_empty(node.path("mapping")));
}

TEST(Hooks, CountTimeLostToHeatWithAnOlderDriver) {
  const FakeNode node("h100", 1);
  node.prolog("1", "0");
  node.change(0, [](fake::Board& board) { board.overheated = units::h; });
  node.epilog("1");
  EXPECT_GT(node.receipt("1")["throttled_gpu_s"], 0);
}

TEST(Hooks, OnASharedBoardTheFastestRequestWins) {
  const FakeNode node("h100", 1);
  node.change(0, [](fake::Board& board) { board.slices = {3, 4}; });
  const auto on_slice = [&](int slice) {
    return Words{"CUDA_VISIBLE_DEVICES=" + fake::uuid_of(*node.machine(), 0, slice)};
  };
  node.prolog("1", "0", "max-q-training", on_slice(0));
  node.prolog("2", "1", "", on_slice(1));
  EXPECT_EQ(node.limits()[0], 700);
  EXPECT_THAT(contents_of(node.path("jobs/1/status")), HasSubstr("shares the GPU"));
  node.run({"profile", "set", "max-p-training", "--job", "2"});
  EXPECT_FALSE(contains(contents_of(node.path("jobs/2/status")), "note=")) << "it won";
  node.epilog("2");
  EXPECT_EQ(node.limits()[0], capped);
}

TEST(Hooks, ReturnToTheSitesOwnCapAndNotToWhatTheBmcEnforces) {
  const FakeNode node("h100", 2);
  node.change(0, [](fake::Board& board) { board.limit = 650 * units::W; });
  node.change(1, [](fake::Board& board) { board.outside_limit = 500 * units::W; });
  const JsonInput gpu = node.status()["gpus"][1];
  EXPECT_EQ(gpu["power_limit_w"], 700);
  EXPECT_EQ(gpu["enforced_power_limit_w"], 500);
  node.prolog("1", "0,1", "max-q-training");
  EXPECT_LT(node.limits()[0], 650);
  node.epilog("1");
  EXPECT_THAT(node.limits(), ElementsAre(650, 700));
}

TEST(Hooks, ANativeMaxQThatLowersTheEnforcedLimitIsNotBlamedOnTheBmc) {
  const FakeNode node("b200", 1);
  node.change(0, [](fake::Board& board) { board.outside_limit = 850 * units::W; });
  EXPECT_THAT(node.status()["gpus"][0]["notes"].dump(), HasSubstr("BMC"));
  node.prolog("1", "0", "max-q-training");
  EXPECT_THAT(node.status().dump(),
              AllOf(HasSubstr("Max-Q workload profile"), Not(HasSubstr("BMC"))));
  EXPECT_THAT(contents_of(node.path("jobs/1/status")), Not(HasSubstr("BMC")));
}

TEST(Hooks, ASlowdownBoundEasesEveryProfileButALockedOne) {
  const auto slowdown_with = [&](const std::string& config, const std::string& asked = "") {
    const FakeNode node("h100", 1);
    node.configure(config);
    node.prolog("1", "0", asked, {"SPANK_MAX_SLOWDOWN=0.05"});
    node.change(0, [](fake::Board& board) { board.work = Work::compute_bound; });
    const double slowdown = 1 / node.board(0).point().speed - 1;
    EXPECT_EQ(contains(contents_of(node.path("jobs/1/status")), "makes this job take"),
              asked.empty() && slowdown > 0.04);
    EXPECT_EQ(contains(contents_of(node.path("jobs/1/status")), "--max-slowdown=5"),
              slowdown > 0.04 && slowdown <= 0.05);
    return slowdown;
  };
  const auto just_within = AllOf(::testing::Gt(0.04), ::testing::Le(0.05));
  EXPECT_THAT(slowdown_with("[node]\ndefault_profile = \"400W\""), just_within);
  EXPECT_THAT(slowdown_with("[node]\ndefault_profile = \"1200MHz\""), just_within);
  EXPECT_THAT(slowdown_with("[slurm]\n[slurm.partition_defaults]\ngpu = \"400W\""), just_within);
  EXPECT_THAT(slowdown_with("", "400W"), just_within);
  EXPECT_LT(slowdown_with("[node]\ndefault_profile = \"max-q-training\""), 0.031);
  EXPECT_GT(slowdown_with("[node]\ndefault_profile = \"400W\"\nlocked = true"), 0.15);

  const FakeNode native("b200", 1);
  native.prolog("1", "0", "max-q-training", {"SPANK_MAX_SLOWDOWN=0.01"});
  EXPECT_THAT(native.board(0).requested.ids(), IsEmpty());
  EXPECT_THAT(native.limits()[0], AllOf(::testing::Gt(900), ::testing::Lt(1000)));
}

TEST(Hooks, KeepWppsSwitchesAndAddDefaults) {
  const auto limit_with = [](const std::string& config, const std::string& comment) {
    const FakeNode node("h100", 1);
    node.configure(config);
    EXPECT_EQ(node.prolog("1", "0", "", {"SLURM_JOB_COMMENT=" + comment}).status, 0);
    return node.limits()[0];
  };
  const std::string max_q = R"({"wpps":{"profiles":"max_q"}})";
  const std::string by_partition =
      "[slurm]\n[slurm.partition_defaults]\ngpu = \"max-q-training\"\n";
  EXPECT_EQ(limit_with("", max_q), capped);
  EXPECT_EQ(limit_with("[slurm]\nenabled = false", max_q), 700);
  EXPECT_EQ(limit_with("[slurm]\nallowed_users = [\"alice\"]", max_q), 700);
  EXPECT_EQ(limit_with("[slurm]\nallowed_users = [\"alice\", 65534]", max_q), capped);
  EXPECT_EQ(limit_with("[slurm]\njob_keyword = \"power\"", max_q), 700);
  EXPECT_EQ(limit_with("[slurm]\njob_keyword = \"power\"", R"({"power":{"profiles":1}})"), capped);
  EXPECT_EQ(limit_with(by_partition, ""), capped);
  EXPECT_EQ(limit_with(by_partition, R"({"wpps":{"profiles":"max_p"}})"), 700);
  EXPECT_EQ(limit_with(by_partition + "[slurm.account_defaults]\nlab = \"default\"", ""), 700);
}

TEST(Failures, OneGpuThatRefusesDoesNotStopTheOthers) {
  const FakeNode node;
  node.run({"profile", "set", "max-q-training"});
  node.inject("SetPowerManagementLimit", nvml::unknown, 2);
  const Finished done = node.run({"profile", "restore"});
  EXPECT_EQ(done.status, 1);
  EXPECT_THAT(done.err, HasSubstr("GPU 2"));
  EXPECT_THAT(node.limits(), ElementsAre(700, 700, capped, 700, 700, 700, 700, 700));
  node.inject("", 0);
  node.prolog("1", "7");
  EXPECT_THAT(node.limits(), Each(700));
}

TEST(Failures, ALostGpuIsReportedAndRestoredWhenItIsBack) {
  const FakeNode node("h100", 2);
  node.prolog("1", "0,1", "max-q-training");
  node.change(0, [](fake::Board& board) { board.lost = true; });
  const Finished epilog = node.epilog("1");
  EXPECT_EQ(epilog.status, 0);
  EXPECT_THAT(epilog.err, HasSubstr(node.uuid(0)));
  EXPECT_EQ(node.run({"profile", "restore"}).status, 1);
  node.prolog("2", "0,1", "max-q-inference");
  EXPECT_TRUE(node.board(1).lock);
  node.change(0, [](fake::Board& board) { board.lost = false; });
  EXPECT_EQ(node.run({"profile", "restore"}).status, 0);
  EXPECT_THAT(node.limits(), Each(700));
}

TEST(Failures, TheNextPrologClosesAJobWithNoEpilog) {
  const FakeNode node("h100", 3);
  node.prolog("900001", "0,1", "max-q-training");
  node.prolog("900002", "2", "max-q-training");
  node.prolog("900003", "1");
  EXPECT_THAT(node.limits(), ElementsAre(700, 700, capped));
  EXPECT_EQ(node.receipt("900001")["end_estimated"], true);
}

TEST(Failures, AJobWithAStepDaemonIsNotClosed) {
  const FakeNode node("h100", 1);
  node.prolog("900011", "0", "max-q-training");
  const Process daemon({"bash", "-c", "exec -a 'slurmstepd: [900011.batch]' sleep 60"});
  ASSERT_TRUE(eventually([&] {
    return contents_of(fmt::format("/proc/{}/cmdline", daemon.pid())).starts_with("slurmstepd");
  }));
  node.prolog("900012", "0");
  node.epilog("900012");
  EXPECT_EQ(node.limits()[0], capped);
}

TEST(Failures, AJobWithACgroupUnderAnyOfSlurmsNamesIsNotClosed) {
  for (const auto& [file, text, limit] :
       {std::tuple{"system.slice/slurmstepd.scope/sEKNKTV3WPV500/cgroup.events", "populated 1",
                   capped},
        {"system.slice/node1_slurmstepd.scope/job_900041/cgroup.events", "populated 1", capped},
        {"freezer/slurm_node1/uid_65534/job_900041/step_0/cgroup.procs", "17", capped},
        {"system.slice/slurmstepd.scope/job_900041/cgroup.events", "populated 0", 700}}) {
    const TempDir folder;
    const FakeNode node(folder, "node1");
    folder.write(std::string("node1/sys/fs/cgroup/") + file, text);
    node.prolog("900041", "0", "max-q-training", {"SLURM_JOB_SLUID=sEKNKTV3WPV500"});
    node.prolog("900042", "0");
    node.epilog("900042");
    EXPECT_EQ(node.limits()[0], limit) << file;
  }
}

TEST(Failures, ARebootEndsJobsAndLeavesANewBaselineAlone) {
  const FakeNode node("h100", 2);
  node.prolog("1", "0", "max-q-inference");
  node.reboot();
  const ClockRange sites{{}, 1500 * units::MHz};
  node.change(0, [&](fake::Board& board) {
    board.limit = 600 * units::W;
    board.lock = sites;
  });
  node.prolog("2", "1");
  EXPECT_EQ(node.limits()[0], 600);
  EXPECT_EQ(node.board(0).lock, sites);
  EXPECT_TRUE(node.receipt("1").at("gpu_energy_j").is_null());
  EXPECT_EQ(node.receipt("1")["end_estimated"], true);
}

TEST(Failures, AHookExitsZeroUnlessToldToFail) {
  for (const bool fail : {false, true}) {
    const FakeNode node("h100", 1);
    node.configure(fmt::format("[node]\ntimeout = \"1s\"\n[slurm]\nfail_on_error = {}", fail));
    const auto expect = [&](const Finished& hook, const char* words) {
      EXPECT_EQ(hook.status, fail ? 1 : 0);
      EXPECT_THAT(hook.err, HasSubstr(words));
      EXPECT_THAT(contents_of(node.path("state/joulepod.log")), HasSubstr(words));
    };
    node.inject("SetPowerManagementLimit", fake::Fault::hang);
    expect(node.prolog("900032", "0", "max-q-training"), "no answer");
    node.inject("nvmlInit", fake::Fault::crash);
    expect(node.epilog("900032"), "stopped with status");
    std::filesystem::remove(node.path("libnvidia-ml.so.1"));
    expect(node.prolog("3", "0"), "cannot load");
  }
}

TEST(Failures, AUsersMistakeOrASlipInTheConfigNeverDrainsTheNode) {
  const FakeNode node("h100", 1);
  node.configure("[slurm]\nfail_on_error = true");
  for (const auto& [request, words] : {std::pair{"SPANK_POWER_PROFILE=turbo", "unknown profile"},
                                       {"SLURM_JOB_COMMENT={wpps:7}", "not in the form"}}) {
    const Finished hook = node.prolog("1", "0", "", {request});
    EXPECT_EQ(hook.status, 0);
    EXPECT_THAT(hook.err, HasSubstr(words));
    EXPECT_THAT(contents_of(node.path("state/joulepod.log")), HasSubstr(words));
    node.epilog("1");
  }
  node.inject("SetGpuLockedClocks", nvml::invalid_argument);
  const Finished refused = node.prolog("3", "0", "300MHz");
  EXPECT_EQ(refused.status, 0);
  EXPECT_THAT(refused.err, HasSubstr("refuses the value"));
  EXPECT_EQ(node.epilog("3").status, 0);

  node.configure("[slurm]\nfail_on_error = true\nfail_on_bad_request = false");
  const Finished hook = node.prolog("2", "0");
  EXPECT_EQ(hook.status, 0);
  EXPECT_THAT(hook.err, HasSubstr("unknown key \"fail_on_bad_request\""));
}

TEST(Failures, WithABrokenConfigOrOnAFullDiskTheEpilogStillRestores) {
  const FakeNode node("h100", 2);
  node.prolog("1", "0", "max-q-training");
  node.prolog("2", "1", "max-q-training");
  const auto with_no_space = [&](const char* hook, const Words& variables) {
    return run(Words{"sh", "-c", "trap '' XFSZ; ulimit -f 0; exec \"$@\"", "sh"} +
                   node.command({"slurm", hook}),
               variables)
        .status;
  };
  EXPECT_EQ(with_no_space("epilog", hook_variables("1", "0", "")), 0);
  EXPECT_EQ(with_no_space("prolog", hook_variables("3", "0", "max-q-inference")), 0);
  EXPECT_THAT(node.limits(), ElementsAre(700, capped));
  EXPECT_FALSE(node.board(0).lock);

  node.configure("[node]\nnonsense = 1");
  EXPECT_EQ(node.epilog("2").status, 0);
  EXPECT_THAT(node.limits(), Each(700));
}

TEST(Failures, AForeignChangeIsRecordedOnTheJobAndRepairedOrAdopted) {
  for (const auto& [policy, during, after] :
       {std::tuple{"repair", capped, 700}, {"adopt", 680, 680}}) {
    const FakeNode node("h100", 1);
    node.configure(fmt::format("[node]\non_drift = \"{}\"\n[agent]\ninterval = \"50ms\"", policy));
    node.prolog("1", "0", "max-q-training");
    const auto agent = node.start_agent();
    node.change(0, [](fake::Board& board) { board.limit = 680 * units::W; });
    EXPECT_TRUE(eventually(
        [&] { return contains(contents_of(node.path("state/journal.json")), "something else"); }));
    EXPECT_EQ(node.limits()[0], during);
    node.epilog("1");
    EXPECT_EQ(node.limits()[0], after);
    EXPECT_THAT(node.receipt("1")["notes"].dump(),
                HasSubstr("something else set a limit of 680 W"));
  }
}

TEST(Failures, AJournalThatIsDamagedOrNewerIsLeftAsItIs) {
  const FakeNode node("h100", 1);
  node.run({"profile", "clear"});
  std::filesystem::remove_all(node.runtime_folder());
  for (const auto& [text, words] :
       {std::pair{"{\"version\": 1, \"gpus\": 3", "damaged"}, {"{\"version\": 99}", "newer"}}) {
    std::ofstream(node.path("state/journal.json")) << text;
    EXPECT_THAT(node.run({"profile", "set", "max-q-training"}).err, HasSubstr(words));
    EXPECT_EQ(contents_of(node.path("state/journal.json")), text);
  }
  EXPECT_EQ(node.writes(), 0);
}

TEST(Failures, RootFollowsNoLinkThatAUserPlanted) {
  NEEDS_ROOT();
  const FakeNode node("h100", 1);
  const TempDir victim;
  std::filesystem::create_directory_symlink(victim.path(), node.path("jobs"));
  ASSERT_EQ(::lchown(node.path("jobs").c_str(), 65534, 65534), 0);
  EXPECT_THAT(node.prolog("1", "0", "max-q-training").err,
              HasSubstr("link that another user made"));

  std::filesystem::remove(node.path("jobs"));
  std::filesystem::create_directory(node.path("jobs"));
  std::filesystem::create_directory_symlink(victim.path(), node.path("jobs/2"));
  node.prolog("2", "0");
  EXPECT_TRUE(std::filesystem::is_empty(victim.path()));
}

}  // namespace joulepod::test
