#include "model/workload/failures.hpp"

#include <random>

#include "planning/calibrate/run_rows.hpp"
#include "planning/plan/files/measured_job.hpp"
#include "support/testing.hpp"

namespace joulepod::test {
namespace {

/// One run, in hours, with failures drawn at random. A failure can also hit a restart.
double simulated_hours(std::mt19937& random, double work, double every, double pause, double mtbf,
                       double restart) {
  std::exponential_distribution<double> next_failure(1 / mtbf);
  double taken = 0;
  double setup = 0;
  while (work > 0) {
    const double stretch = setup + std::min(work, every) + pause;
    const double failure = next_failure(random);
    taken += std::min(stretch, failure);
    setup = failure < stretch ? restart : 0;
    if (failure >= stretch) work -= every;
  }
  return taken;
}

/// A job with steps of ten seconds on H100s, with `more` in its [training] table.
Finished timed_job(const std::string& command, int gpus, double hours, std::string_view more) {
  const TempDir folder;
  const std::string job = folder.write(
      "job.toml",
      fmt::format("[plan]\ncluster = \"dgx-h100:2048\"\n[training]\nstep_time = \"10s\"\n"
                  "steps = {}\ngpus = {}\n{}\n",
                  360 * hours, gpus, more));
  return joulepod({command, job, "--json"});
}

JsonInput timed_run(int gpus, double hours, std::string_view more = "") {
  return timed_job("predict", gpus, hours, more).json()["runs"][0];
}

double hours_of(const JsonInput& run, const char* key = "duration_s") {
  return run.at(key).get<double>() / 3600;
}

}  // namespace

TEST(Failures, TheExpectedTimeIsThatOfASimulation) {
  std::mt19937 random(1);
  for (const double every : {0.2, 3.0, 7.0}) {
    constexpr int runs = 4000;
    double mean = 0;
    for (int i = 0; i < runs; ++i) mean += simulated_hours(random, 20, every, 0.02, 4, 0.25) / runs;
    const DowntimeModel model({every * units::h, 0.02 * units::h}, Frequency(1.0 / (4 * 3600)),
                              0.25 * units::h);
    EXPECT_NEAR(20 + model.over(20 * units::h).total() / units::h, mean, 0.02 * mean) << every;
  }
}

TEST(Failures, AJobOfLlama3sSizeFailsAsOftenAndIsAsEffective) {
  const JsonInput run = timed_run(16384, 54 * 24 * 0.92, "checkpoint_pause = \"2s\"");
  EXPECT_NEAR(run["failures"]["expected"], 419, 10);
  const double effective = 54 * 24 * 0.92 / hours_of(run);
  EXPECT_GT(effective, 0.9);
  EXPECT_LT(effective, 0.95);
}

TEST(Failures, CountInTheTimeTheEnergyAndTheRangeOfALongRunOnly) {
  const JsonInput small = timed_run(8, 8);
  EXPECT_NEAR(hours_of(small), 8, 0.01);
  EXPECT_NEAR(hours_of(small, "duration_s_high"), 8 * 1.05, 0.01);

  const JsonInput large = timed_run(16384, 57 * 24);
  const JsonInput sound = timed_run(16384, 57 * 24, "gpu_mtbf = \"never\"");
  EXPECT_EQ(hours_of(sound), 57 * 24);
  EXPECT_TRUE(sound.at("failures").is_null());
  EXPECT_NEAR(hours_of(large) - hours_of(sound), hours_of(large["failures"], "lost_s"), 0.01);
  EXPECT_GT(large["it_energy_kwh"], 1.05 * sound["it_energy_kwh"].get<double>());
  EXPECT_GT(hours_of(large, "duration_s_high") / hours_of(large), 1.09);
  EXPECT_LT(hours_of(large, "duration_s_low") / hours_of(large), 0.94);
}

TEST(Failures, FewOfThemWidenTheRangeByChance) {
  const auto width = [](double hours) {
    const JsonInput run = timed_run(16384, hours);
    return hours_of(run, "duration_s_high") / hours_of(run);
  };
  EXPECT_GT(width(6), width(600) + 0.02);
}

TEST(Failures, TheDefaultIntervalLosesLeastAndIsAtMostThreeHours) {
  const auto with = [](std::string_view every) {
    return timed_run(16384, 1000, fmt::format("checkpoint_pause = \"1min\"\n{}", every));
  };
  const JsonInput usual = with("");
  EXPECT_EQ(usual["checkpoint_every_s"], 19 * 60);  // √(2 · 1 min · 186 min)
  for (const char* every : {"12min", "30min", "3h"}) {
    const JsonInput other = with(fmt::format("checkpoint_every = \"{}\"", every));
    EXPECT_GT(hours_of(other), hours_of(usual)) << every;
    EXPECT_EQ(other["failures"]["best_checkpoint_every_s"], 19 * 60);
  }
  EXPECT_EQ(timed_run(8, 100, "checkpoint_pause = \"1min\"")["checkpoint_every_s"], 3 * 3600);
  EXPECT_TRUE(timed_run(16384, 100)["failures"].at("best_checkpoint_every_s").is_null());
}

TEST(Failures, AScriptsSaveIntervalIsInSteps) {
  const Words plan{"plan",      in_source("examples/train-qwen3-30b.sh"),
                   "--cluster", "dgx-h100:32",
                   "--profile", "default",
                   "--json"};
  const JsonInput own = joulepod(plan).json()["recommended"];
  const double step_s = own["step_s"];
  EXPECT_NEAR(own["checkpoint_every_s"].get<double>(), 500 * step_s, 1e-3 * step_s);
  const JsonInput often =
      joulepod(plan + Words{"--checkpoint-every", "5 steps"}).json()["recommended"];
  EXPECT_NEAR(often["checkpoint_every_s"].get<double>(), 5 * step_s, 1e-3 * step_s);
  EXPECT_GT(often["duration_s"], own["duration_s"]);
  EXPECT_EQ(joulepod(plan + Words{"--checkpoint-every", "0 steps"}).status, 2);
}

TEST(Failures, WithNoCheckpointsTheJobStartsAgain) {
  const std::string never = "checkpoint_every = \"never\"";
  EXPECT_NEAR(hours_of(timed_run(8, 8, never)), 8, 0.01);
  // 3.09 h · exp(10 min / 3.09 h) · (exp(6 h / 3.09 h) − 1)
  EXPECT_NEAR(hours_of(timed_run(16384, 6, never)), 19.45, 0.05);
  for (const char* command : {"plan", "predict"}) {
    const Finished hopeless = timed_job(command, 16384, 57 * 24, never);
    EXPECT_EQ(hopeless.status, 2);
    EXPECT_THAT(hopeless.err, AllOf(HasSubstr("job.toml:7"), HasSubstr("remove checkpoint_every")));
  }
}

TEST(Failures, CalibrationTakesAReceiptAsARunWithNone) {
  const TempDir folder;
  const std::string job =
      folder.write("job.toml", replace_all(contents_of(in_source("examples/gpt3-512-gpus.toml")),
                                           "gpu_mtbf = \"never\"", "gpu_mtbf = \"2000h\""));
  const JsonInput run = joulepod({"predict", job, "--json"}).json()["runs"][0];
  const double step = run["step_s"];
  ASSERT_GT(run["duration_s"], 1.1 * 320 * step);

  Warnings warnings;
  const ModelledJob modelled = must(measured_job(job, {}, std::nullopt, warnings));
  EXPECT_NEAR(modelled.load_under(Profile::standard).duration() / units::s, 320 * step, 1.01);

  // A receipt's step is the stored one, scaled by the time taken over the time predicted.
  const JsonInput predicted = joulepod({"submit", job, folder.write("train.sh", "#!/bin/sh\n"),
                                        "--profile", "default", "--dry-run", "--json"})
                                  .json()["predicted"];
  const TrainingRun stored = must(
      read_planned_run(predicted["run"], must(load_catalog()), must(load_training_constants())));
  const double scale = 320 * step / predicted["duration_s"].get<double>();
  EXPECT_NEAR(scale * stored.measured_step.value() / units::s, step, 0.002 * step);
}

TEST(Failures, ASiteCanGiveItsOwnRateAndRestart) {
  const JsonInput own = timed_run(1000, 100, "gpu_mtbf = \"10000h\"\nrestart_time = \"1h\"");
  EXPECT_EQ(hours_of(own["failures"], "mtbf_s"), 10);
  EXPECT_GT(hours_of(own["failures"], "lost_s"), 10);
  EXPECT_THAT(timed_job("plan", 1000, 100, "gpu_mtbf = \"3h\"").err,
              AllOf(HasSubstr("job.toml:7"), HasSubstr("for one GPU")));
}

}  // namespace joulepod::test
