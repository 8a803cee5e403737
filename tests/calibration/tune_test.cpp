#include <csignal>
#include <filesystem>

#include "support/calibration_scores.hpp"
#include "support/fake_node.hpp"
#include "support/slurm_cluster.hpp"
#include "support/testing.hpp"

namespace joulepod::test {
namespace {

/// One A100 whose counters run. Of the fake GPUs, it gains most from a lower setting.
struct TunedNode : FakeNode {
  explicit TunedNode(const std::string& driver = "fake-nvml") : FakeNode("a100", 1, driver) {
    machine()->frozen = false;
  }

  [[nodiscard]] Words trainer(int steps, const std::string& format, int milliseconds = 4) const {
    return {"--",
            in_build("bin/fake-trainer"),
            path(fake::state_file),
            std::to_string(steps),
            std::to_string(milliseconds),
            format};
  }
  [[nodiscard]] bool at_baseline() const { return limits()[0] == 400 && !board(0).lock; }
  [[nodiscard]] double true_slowdown(const JsonInput& best) const {
    Throttle throttle;
    if (!best["cap_w"].is_null()) throttle.cap = best["cap_w"].get<double>() * units::W;
    if (!best["clock_mhz"].is_null()) throttle.clock = best["clock_mhz"].get<double>() * units::MHz;
    return 1 / board(0).curve.operate(Work::compute_bound, throttle).speed - 1;
  }
};

const Words quick_tune{"tune", "--json", "--max-slowdown", "8%", "--probe-time", "200ms"};
constexpr int endless = 1'000'000;

PowerSweep made_up_sweep() {
  return {.points = {
              {100, 0.4, 100}, {150, 0.8, 148}, {200, 0.95, 195}, {250, 0.99, 240}, {300, 1, 270}}};
}

}  // namespace

TEST(Tuner, MeetsItsTargetsOnPublishedSweepsWithNoise) {
  NEEDS_DATA();
  TuningScore score;
  unsigned seed = 0;
  for (const PowerSweep& sweep : full_sweeps(in_data("measured/power_sweeps.csv")))
    score.add(sweep, 0.03, {}, ++seed);
  EXPECT_GE(score.inside_bound, 0.95 * score.trials);
  EXPECT_LT(score.excess / score.trials, 0.02);
  EXPECT_LT(score.probes, 10 * score.trials);
}

TEST(Tuner, StopsAtTheLeastEnergyThoughTheBoundAllowsMore) {
  PlayedSweep gpu(made_up_sweep(), 300 * units::W, {}, 1);
  TuningSession session({{0.9, {gpu.range()}}}, {}, gpu);
  gpu.play(session);
  EXPECT_LT(gpu.energy(session.best().setting) / gpu.least_energy(0.9), 1.02);
  EXPECT_GT(session.best().setting->value, 170);
}

TEST(Tuner, IsNotFooledByALongWarmUp) {
  TuningScore score;
  for (unsigned seed = 0; seed < 20; ++seed)
    score.add(made_up_sweep(), 0.03, {.step = 0.003, .warm_up = 3}, seed);
  EXPECT_GE(score.inside_bound, 19);
  EXPECT_GE(score.within_two_percent, 18);
}

TEST(Tune, ReadsStepsSavesAProfileAndRestores) {
  const TunedNode node;
  const Finished done = node.run(quick_tune + Words{"--stop", "--knob", "cap", "--name", "mine"} +
                                 node.trainer(endless, "megatron"));
  const JsonInput answer = done.json();
  EXPECT_EQ(done.status, 0);
  EXPECT_THAT(done.err, HasSubstr("elapsed time per iteration"));
  EXPECT_EQ(answer["timed_by"], "Megatron");
  EXPECT_EQ(answer["simulated"], true);
  EXPECT_GT(answer["best"]["energy_saved_share"], 0.02);
  EXPECT_NEAR(node.true_slowdown(answer["best"]), 0.06, 0.02);
  EXPECT_TRUE(node.at_baseline());

  const int cap = answer["best"]["cap_w"];
  const Words status = node.command({"profile", "status", "--json"});
  EXPECT_EQ(
      node.run(Words{"run", "--profile", "mine", "--"} + status).json()["gpus"][0]["power_limit_w"],
      cap);
  node.prolog("1", "0", "mine");
  EXPECT_EQ(node.limits()[0], cap);

  // Spelled out, it needs no file, and holds only for the model that it was tuned on.
  for (const auto& [model, limit] : {std::pair{"a100", cap}, {"h100", 700}}) {
    const FakeNode other(model, 1);
    other.prolog("2", "0", answer["profile_request"]);
    EXPECT_EQ(other.limits()[0], limit);
  }
}

TEST(Tune, FindsTheClockForWorkThatNoCapBinds) {
  const FakeNode node("h100", 2);
  node.machine()->frozen = false;
  const JsonInput answer =
      node.run(quick_tune + Words{"--stop", "--knob", "clock", "--pattern", "took ([0-9.]+)",
                                  "--pattern-unit", "ms", "--", in_build("bin/fake-trainer"),
                                  node.path(fake::state_file), "1000000", "4", "own", "memory"})
          .json();
  EXPECT_LT(answer["best"]["clock_mhz"], 1750);
  EXPECT_GT(answer["best"]["gpu_power_saved_share"], 0.15);
  EXPECT_FALSE(node.board(0).lock);
}

TEST(Tune, TimesAProgressBarAsItIsDrawn) {
  const TunedNode node;
  const JsonInput answer =
      node.run(quick_tune + Words{"--stop", "--probes", "3"} + node.trainer(endless, "bar", 10))
          .json();
  EXPECT_EQ(answer["timed_by"], "HF Trainer");
  // The bar itself claims 0.1 s.
  EXPECT_THAT(answer["probes"][0]["step_s"].get<double>(),
              AllOf(::testing::Gt(0.009), ::testing::Lt(0.05)));
}

TEST(Tune, IntegratesPowerAndStaysUnderTheSitesCap) {
  const TunedNode node("fake-nvml-old");
  node.change(0, [](fake::Board& board) { board.limit = 380 * units::W; });
  const JsonInput answer =
      node.run(quick_tune + Words{"--stop"} + node.trainer(endless, "megatron")).json();
  EXPECT_NEAR(answer["probes"][0]["gpu_power_w"], 370, 10);
  EXPECT_LT(answer["best"]["cap_w"], 380);
  EXPECT_EQ(node.limits()[0], 380);
}

TEST(Tune, RepeatsACommandOnlyWhenItIsAskedTo) {
  const TunedNode node;
  const Finished done =
      node.run(quick_tune + Words{"--repeat", "--probes", "3"} + node.trainer(5, "quiet"));
  EXPECT_EQ(done.status, 0);
  EXPECT_EQ(done.json()["timed_by"], "whole runs");
  EXPECT_EQ(done.json()["profile"], "tuned-fake-trainer");
  EXPECT_TRUE(node.at_baseline());

  const Finished once = node.run({"tune", "--", "sh", "-c", "echo ran"});
  EXPECT_EQ(once.status, 1);
  EXPECT_EQ(once.out, "ran\n");
  EXPECT_THAT(once.err, HasSubstr("--repeat"));
}

TEST(Tune, AFailingCommandIsNotRepeated) {
  const TunedNode node;
  const Finished done = node.run({"tune", "--repeat", "--", "sh", "-c", "echo ran; exit 7"});
  EXPECT_EQ(done.status, 7);
  EXPECT_EQ(done.out, "ran\n");
  EXPECT_THAT(done.err, HasSubstr("Nothing is tuned"));
}

TEST(Tune, RestoresAfterASignalAndAfterBeingKilled) {
  for (const int signal : {SIGTERM, SIGKILL}) {
    const TunedNode node;
    Process tuning(
        node.command(quick_tune + Words{"--knob", "cap"} + node.trainer(endless, "megatron")));
    ASSERT_TRUE(eventually([&] { return contains(tuning.err(), "saved"); }));
    EXPECT_FALSE(node.at_baseline());
    EXPECT_EQ(tuning.stop(signal).status, 128 + signal);
    // The next pass over the node finds that the process is gone.
    if (signal == SIGKILL) node.prolog("9", "0");
    EXPECT_TRUE(node.at_baseline());
  }
}

TEST(Tune, GivesUpAndLetsTheJobFinishIfASettingDoesNotHold) {
  const TunedNode node;
  node.change(0, [](fake::Board& board) { board.ignores_writes = true; });
  const Finished done =
      node.run(quick_tune + Words{"--knob", "cap"} + node.trainer(400, "megatron"));
  EXPECT_EQ(done.status, 1);
  EXPECT_THAT(done.err, AllOf(HasSubstr("tuning has stopped"), HasSubstr("400/")));
  EXPECT_TRUE(done.json()["profile"].is_null());
}

TEST(Tune, RefusesBeforeRunningAnything) {
  const TunedNode node;
  const Words command{"--", "echo", "ran"};
  for (const Words& flags : {Words{"--max-slowdown", "3"},
                             {"--name", "max-q-training"},
                             {"--name", "../x"},
                             {"--pattern", "("}}) {
    const Finished done = node.run(Words{"tune"} + flags + command);
    EXPECT_EQ(done.status, 2) << flags[0];
    EXPECT_THAT(done.err, HasSubstr(flags[0]));
  }
  node.run({"profile", "set", "max-q-training", "--lock"});
  const Finished locked = node.run(Words{"tune"} + command);
  EXPECT_THAT(locked.err, HasSubstr("locked"));
  EXPECT_EQ(locked.out, "");
}

TEST(Tune, WorksForAUserThroughTheAgent) {
  NEEDS_ROOT();
  const TunedNode node;
  node.configure("[agent]\nrun_users = [\"nobody\"]");
  const auto agent = node.start_agent();
  Words trainer = node.trainer(endless, "megatron");
  std::filesystem::copy_file(trainer[1], node.path("trainer"));
  trainer[1] = node.path("trainer");
  const TempDir home;
  std::filesystem::permissions(home.path(), std::filesystem::perms::all);
  const Words environment{"XDG_CONFIG_HOME=" + home.path()};
  const JsonInput answer =
      run(node.command_as_nobody(quick_tune + Words{"--stop", "--probes", "4"} + trainer),
          environment)
          .json();
  EXPECT_EQ(answer["profile_file"], home / "joulepod/profiles.d/tuned-trainer.toml");
  EXPECT_TRUE(node.at_baseline());
  EXPECT_THAT(run(node.command_as_nobody(
                      {"run", "--profile", "tuned-trainer", "--", "printenv", "JOULEPOD_PROFILE"}),
                  environment)
                  .out,
              HasSubstr(answer["profile_request"].get<std::string>()));
}

}  // namespace joulepod::test
