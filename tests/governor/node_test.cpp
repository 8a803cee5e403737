#include <csignal>
#include <filesystem>
#include <thread>

#include "accounting/books.hpp"
#include "apps/server/plan_relay.hpp"
#include "base/os/clock.hpp"
#include "base/os/threads.hpp"
#include "operation/governor/progress.hpp"
#include "support/slurm_cluster.hpp"

namespace joulepod::test {
namespace {

const std::string quick = "[governor]\nperiod = \"0.2s\"\n";

class BusyNode : public FakeNode {
 public:
  explicit BusyNode(const std::string& config = quick, const std::string& model = "h100")
      : FakeNode(model, 2) {
    configure(config);
    machine()->frozen = false;
    change(0, [](fake::Board& board) { board.work = Work::memory_bound; });
  }

  [[nodiscard]] bool is_throttled() const {
    const fake::Board first = board(0);
    return first.lock || first.limit < max_q_h100_watts * units::W;
  }
  [[nodiscard]] bool is_at_baseline() const {
    return !board(0).lock && board(0).limit == board(0).curve.limit;
  }
  [[nodiscard]] JsonInput governed(const Words& command,
                                   const std::string& profile = "max-q-auto") const {
    return run(Words{"run", "--profile", profile, "--gpus", "0", "--json", "--"} + command)
        .json()["jobs"]
        .at(0);
  }
};

}  // namespace

TEST(GovernedRun, SavesByCountersAndTeachesTheCurve) {
  const BusyNode node;
  const JsonInput job = node.governed({"sleep", "14"});
  const JsonInput& saving = job["saving"];
  EXPECT_EQ(saving["basis"], "counters");
  EXPECT_GT(saving["energy_share"], 0.015);
  EXPECT_LT(saving["slowdown"], 0.03);
  EXPECT_LT(saving["energy_share_low"], saving["energy_share"]);
  EXPECT_GT(saving["it_energy_kwh"], 0);
  EXPECT_TRUE(node.is_at_baseline());
  EXPECT_EQ(node.machine()->gpm_samples, 0);
  EXPECT_THAT(node.run({"jobs", job["job_id"]}).out,
              ::testing::ContainsRegex("Saved .*% slower .*; by counters; simulated"));
  EXPECT_EQ(node.run({"savings", "--json"}).json()["levers"].at(0)["name"], "governor");

  const std::string calibration = node.path("calibration.toml");
  const Finished fitted = node.run({"calibrate", "--jobs", "--output", calibration});
  ASSERT_EQ(fitted.status, 0) << fitted.err;
  EXPECT_THAT(contents_of(calibration),
              AllOf(HasSubstr("the governor's periods"), HasSubstr("memory")));
}

TEST(GovernedRun, ReadsStepLines) {
  const BusyNode node;
  const JsonInput job = node.governed({in_build("bin/fake-trainer"), node.path(fake::state_file),
                                       "600", "20", "megatron", "memory"});
  EXPECT_EQ(job["saving"]["basis"], "progress");
  EXPECT_GT(job["saving"]["energy_share"], 0.015);
}

TEST(GovernedRun, ReadsACountThatTheJobWrites) {
  const BusyNode node;
  const JsonInput job = node.governed(
      {"sh", "-c",
       R"(for i in $(seq 500); do echo "$i $i" >"$JOULEPOD_PROGRESS"; sleep 0.02; done)"});
  EXPECT_EQ(job["saving"]["basis"], "progress");
}

TEST(GovernedRun, AShortOneClaimsNothing) {
  const BusyNode node("");
  const Finished done =
      node.run({"run", "--profile", "MAX_Q_AUTO", "--max-slowdown", "5%", "--", "sleep", "0.3"});
  EXPECT_THAT(done.err, AllOf(HasSubstr("too short to measure a saving"), Not(HasSubstr("Saved")),
                              Not(HasSubstr("fixed"))));
  EXPECT_EQ(node.receipt("run-node1-1")["saving"]["energy_share"], nullptr);
  EXPECT_EQ(node.run({"savings", "--json"}).json()["too_short_jobs"], 1);
}

TEST(GovernedRun, ANativeProfileCanBeChecked) {
  const BusyNode node(quick + "check = [\"max-q-inference\"]\n", "b200");
  const JsonInput job = node.governed({"sleep", "9"}, "max-q-inference");
  EXPECT_EQ(job["saving"]["basis"], "counters");
  EXPECT_NEAR(job["saving"]["slowdown"], 0.027, 0.01);
  EXPECT_THAT(node.board(0).requested.ids(), IsEmpty());
}

TEST(GovernedRun, AClockLockThatDoesNothingGivesWayToTheCap) {
  const BusyNode node;
  // The driver accepts each lock, and something lifts it at once.
  const std::jthread lifter([&](const std::stop_token& stop) {
    while (rest_for(stop, 0.005 * units::s))
      node.change(0, [](fake::Board& board) { board.lock.reset(); });
  });
  EXPECT_GT(node.governed({"sleep", "14"})["saving"]["energy_share"], 0.015);
}

TEST(GovernedRun, AKilledOneLeavesNothingBehindEvenWithoutItsRuntimeFolder) {
  const BusyNode node;
  Process run(node.command({"run", "--profile", "max-q-auto", "--gpus", "0", "--", "sleep", "8"}));
  ASSERT_TRUE(eventually([&] { return node.is_throttled(); }));
  run.stop(SIGKILL);
  std::filesystem::remove_all(node.runtime_folder());
  ASSERT_EQ(node.run({"profile", "clear"}).status, 0);
  EXPECT_TRUE(node.is_at_baseline());
}

TEST(GovernedJob, WithNoAgentItIsTheFixedMaxQAndSaysSo) {
  const BusyNode node;
  node.change(0, [](fake::Board& board) { board.work = Work::compute_bound; });
  ASSERT_EQ(node.prolog("7", "0", "max-q-auto").status, 0);
  EXPECT_EQ(node.limits().front(), max_q_h100_watts);
  pause_for(0.3 * units::s);
  node.epilog("7");
  const JsonInput job = node.receipt("7");
  EXPECT_THAT(job["notes"].dump(),
              HasSubstr("max-q-auto is the fixed MAX-Q while no agent is running"));
  EXPECT_EQ(job["saving"]["basis"], "model");
  EXPECT_NEAR(job["saving"]["slowdown"], 0.028, 0.005);
}

TEST(GovernedJob, AReceiptSaysThatACapNeverBound) {
  const BusyNode node;
  const JsonInput job = node.governed({"sleep", "0.3"}, "max-q-training");
  EXPECT_THAT(job["notes"].dump(), HasSubstr("never bound"));
  EXPECT_EQ(job["saving"]["energy_share"], 0);
  node.change(0, [](fake::Board& board) { board.work = Work::compute_bound; });
  EXPECT_THAT(node.governed({"sleep", "0.3"}, "max-q-training")["notes"].dump(),
              Not(HasSubstr("never bound")));
}

TEST(GovernedJob, TheAgentGovernsADefaultWithoutSyncingAndHandsBackWhenItStops) {
  NEEDS_ROOT();
  const BusyNode node("[node]\ndefault_profile = \"max-q-auto\"\n[agent]\ngrace = \"1h\"\n" +
                      quick);
  auto agent = node.start_agent();
  ASSERT_EQ(node.prolog("7", "0").status, 0);
  ASSERT_TRUE(eventually([&] { return node.is_throttled(); }));
  const std::string synced = contents_of(node.path("state/journal.json"));
  const int writes = node.writes();
  ASSERT_TRUE(eventually([&] { return node.writes() >= writes + 3; }));
  EXPECT_EQ(contents_of(node.path("state/journal.json")), synced);

  ASSERT_TRUE(eventually([&] { return node.receipt("7")["saving"]["basis"] == "counters"; }, 40));
  agent->stop(SIGTERM);
  EXPECT_EQ(node.limits().front(), max_q_h100_watts);
  EXPECT_FALSE(node.board(0).lock);
  agent = node.start_agent();
  ASSERT_TRUE(eventually([&] { return node.is_throttled(); }));
  agent->stop(SIGKILL);
  ASSERT_EQ(node.epilog("7").status, 0);
  EXPECT_FALSE(node.board(0).lock);
  EXPECT_EQ(node.limits().front(), max_q_h100_watts) << "the node's default, with no job";
  EXPECT_GT(node.receipt("7")["saving"]["it_energy_kwh"], 0)
      << "what was measured outlives the agent";
}

TEST(GovernedJob, TheAgentGovernsAUsersRun) {
  NEEDS_ROOT();
  const BusyNode node("[agent]\nrun_users = [\"nobody\"]\n" + quick);
  const auto agent = node.start_agent();
  const Finished done = run(node.command_as_nobody(
      {"run", "--profile", "max-q-auto", "--gpus", "0", "--json", "--pattern", "took ([0-9.]+)",
       "--", "sh", "-c", "for i in $(seq 500); do echo took 0.02; sleep 0.02; done"}));
  EXPECT_EQ(done.json()["jobs"].at(0)["saving"]["basis"], "progress") << done.out;
  EXPECT_TRUE(node.is_at_baseline());
}

TEST(GovernorConfig, MistakesAreNamed) {
  const FakeNode node;
  for (const auto& [line, complaint] : {std::pair{"period = \"0.1s\"", "period"},
                                        {"check = [\"max-q-trainnig\"]", "max-q-training"},
                                        {"check = [\"default\"]", "baseline itself"}}) {
    node.configure(fmt::format("[governor]\n{}\n", line));
    const Finished done = node.run({"run", "--profile", "max-q-auto", "--", "true"});
    EXPECT_EQ(done.status, 2);
    EXPECT_THAT(done.err, AllOf(HasSubstr("config.toml:"), HasSubstr(complaint)));
  }
}

TEST(Progress, OnlyACountWithOrWithoutSecondsIsRead) {
  EXPECT_EQ(parse_progress("1200\r\n", {}).value().count, 1200);
  EXPECT_EQ(parse_progress(" 1.5e9\t341.5\n", {}).value().time, 341.5 * units::s);
  for (const char* text : {"", "\n", "step 4", "nan", "inf", "4 of 100", "1\n2"})
    EXPECT_FALSE(parse_progress(text, {})) << text;
}

TEST(PlanRelay, APlanGoesOutOnlyWhenEveryNodeOffersToFollowIt) {
  const auto report_of = [](const std::string& node, const std::string& profile,
                            std::vector<PlanStep> steps) {
    return std::make_shared<const AgentReport>(AgentReport{
        .node = node,
        .gpus = std::vector<ReportedGpu>(8),
        .jobs = {{.stay = {.job_id = "7", .node_list = "node[1-2]"}}},
        .plan_offers = {
            {.job_id = "7", .profile = profile, .steps = std::move(steps), .gpus = 4}}});
  };
  const auto first =
      report_of("node1", "max-q-auto", {{.choice = {.setting = {Steering::Kind::cap, 450}}}});
  EXPECT_THAT(agreed_plans({first}), IsEmpty());
  EXPECT_THAT(agreed_plans({first, report_of("node2", "max-q-training", {})}), IsEmpty());
  const auto plans = agreed_plans({first, report_of("node2", "max-q-auto", {})});
  EXPECT_EQ(plans.at("node1"), plans.at("node2"));
  EXPECT_EQ(plans.at("node2").at(0).steps.at(0).choice.setting.value, 450);
  EXPECT_EQ(plans.at("node2").at(0).gpus, 8);
}

}  // namespace joulepod::test
