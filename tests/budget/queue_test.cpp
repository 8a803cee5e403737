#include "inputs/hardware/cluster_file.hpp"
#include "inputs/site/grid_file.hpp"
#include "made_up_grid.hpp"
#include "operation/replay/cluster_power.hpp"
#include "operation/replay/replay.hpp"

namespace joulepod::test {

class Queue : public ::testing::Test {
 protected:
  TraceJob job(double submit_h, double hours, int gpus, std::optional<double> limit_h = {}) const {
    return {"j", zero + submit_h * units::h, hours * units::h, gpus,
            limit_h ? std::optional(*limit_h * units::h) : std::nullopt};
  }

  std::vector<double> starts(std::vector<TraceJob> jobs, const Scenario& scenario = {},
                             const Signal* grid = nullptr) const {
    std::vector<double> hours;
    for (const auto& run : run_queue({.jobs = std::move(jobs)}, cluster, scenario, grid).runs)
      hours.push_back((run.value().begin - zero) / units::h);
    return hours;
  }

  /// A daily wave up to `zero`.
  static Signal grid_then(const std::function<double(int)>& later) {
    Warnings warnings;
    const auto value = [&](int hour) { return hour < 480 ? daily_wave(hour) : later(hour); };
    return must(read_grid({"grid.csv", hourly_file(720, value)}, {}, warnings)).g_per_kwh;
  }

  Cluster cluster = must(load_cluster("dgx-h100:2", must(load_catalog())));
  Instant zero = at("2024-03-21T00:00Z");
};

TEST_F(Queue, BackfillsOnlyWhatCannotDelayTheFirstInLine) {
  EXPECT_THAT(starts({job(0, 4, 8, 4), job(1, 1, 16, 1), job(1, 9, 4, 9), job(1, 2, 4, 2)}),
              ElementsAre(0, 4, 5, 1));
}

TEST_F(Queue, BackfillSeesTheTimeLimitAndNotTheDuration) {
  EXPECT_THAT(starts({job(0, 4, 8, 4), job(1, 1, 16, 1), job(1, 1, 4, 9)}), ElementsAre(0, 4, 5));
}

TEST_F(Queue, AJobWaitsForWattsWhenTheLowestCapsDoNotFit) {
  const auto hours = starts({job(0, 1, 8), job(0, 1, 8)},
                            {.budget = idle_cluster_power(cluster) + 1500 * units::W});
  EXPECT_EQ(hours[0], 0);
  EXPECT_GT(hours[1], 1.5);
}

TEST_F(Queue, ALimitCountsIdleGpusAtTheirLowestCapAsTheServerDoes) {
  const Power lowest = cluster.system.gpu.curve.lowest_limit;
  const Power budget = fixed_power(cluster) + 8 * lowest + 8 * 400 * units::W;
  const Schedule schedule =
      run_queue({.jobs = {job(0, 1, 8)}}, cluster, {.budget = budget}, nullptr);
  const Duration run = schedule.runs.at(0).value().length();
  EXPECT_NEAR(schedule.busy_gpu_energy / run / units::W, 8 * 390, 8 * 11);
}

TEST_F(Queue, CleanStartsFollowThePastAndDoNotPileUp) {
  const std::vector jobs{job(0, 2, 16, 2), job(0, 2, 16, 2)};
  const Signal same = grid_then(daily_wave);
  const Signal opposite = grid_then([](int hour) { return daily_wave(hour + 12); });
  const auto hours = starts(jobs, {.clean_starts = true}, &same);
  EXPECT_EQ(hours[0], 11);
  EXPECT_EQ(std::abs(hours[1] - hours[0]), 3) << "a slowed job may reach into a third hour";
  EXPECT_EQ(starts(jobs, {.clean_starts = true}, &opposite), hours);
}

TEST_F(Queue, CleanStartsLeaveProtectedAndUrgentJobsAlone) {
  std::vector jobs{job(0, 2, 1, 2), job(0, 2, 1, 2), job(0, 2, 1)};
  jobs[0].is_protected = true;
  jobs[1].finish_within = 2.5 * units::h;
  jobs[2].finish_within = 20 * units::h;
  const Signal grid = grid_then(daily_wave);
  EXPECT_THAT(starts(jobs, {.clean_starts = true}, &grid), ElementsAre(0, 0, 0));
}

TEST_F(Queue, AJobNeedsItsGpusOnOneNodeAndSmallJobsArePacked) {
  EXPECT_THAT(starts({job(0, 2, 5), job(0, 3, 5), job(0, 1, 6)}), ElementsAre(0, 0, 2));
  EXPECT_THAT(starts({job(0, 2, 4), job(0, 2, 4), job(0, 1, 8)}), ElementsAre(0, 0, 0));
}

TEST_F(Queue, ASleepingNodeDrawsStandbyAndAJobWaitsOutItsBoot) {
  const Scenario sleep{
      .sleep_idle = true,
      .sleep_rules = {.idle_after = units::h, .boot_time = 0.5 * units::h, .spare_nodes = 0}};
  const Schedule schedule =
      run_queue({.jobs = {job(0, 0, 1), job(10, 1, 8)}}, cluster, sleep, nullptr);
  const auto watts_at = [&](double hour) { return schedule.it_watts.at(zero + hour * units::h); };
  const double idle = idle_cluster_power(cluster) / units::W;
  const double switches = 16 * cluster.network_power_per_gpu() / units::W;
  EXPECT_NEAR(watts_at(1.04), idle, 1e-6) << "they are shutting down";
  EXPECT_NEAR(watts_at(5), switches + 2 * 100, 1e-6);
  EXPECT_NEAR(watts_at(10.25), switches + 100 + 1800 + 8 * 68, 1e-6) << "one is booting";
  EXPECT_EQ(schedule.runs[1].value().begin, zero + 10.5 * units::h);
  EXPECT_THAT(schedule.cycles, ElementsAre(1, 1));
}

TEST_F(Queue, ANodeKeepsToItsCyclesAndWakesAheadOfADeferredStart) {
  Scenario scenario{.sleep_idle = true, .sleep_rules = {.cycles_a_day = 2, .spare_nodes = 0}};
  Trace trace;
  for (int hour = 0; hour < 40; hour += 2) trace.jobs.push_back(job(hour, 0.5, 16));
  EXPECT_THAT(run_queue(trace, cluster, scenario, nullptr).cycles, ElementsAre(4, 4));

  scenario.clean_starts = true;
  const Signal grid = grid_then(daily_wave);
  const Schedule deferred = run_queue({.jobs = {job(0, 2, 16, 2)}}, cluster, scenario, &grid);
  EXPECT_EQ(deferred.runs[0].value().begin, zero + 11 * units::h);
  EXPECT_GT(deferred.time_asleep, 20 * units::h);
}

TEST_F(Queue, ANodeIsWokenOnlyIfItsWattsFit) {
  // Only the watts of the sleeping node let the third job run beside the second.
  const Power budget = idle_cluster_power(cluster) + 600 * units::W;
  const Scenario scenario{.budget = budget, .sleep_idle = true, .sleep_rules = {.spare_nodes = 0}};
  const Trace trace{.jobs = {job(0, 2, 1), job(1, 9, 4), job(1, 9, 3), job(1.5, 1, 4)}};
  const Schedule schedule = run_queue(trace, cluster, scenario, nullptr);
  EXPECT_EQ(schedule.runs[2].value().begin, zero + units::h);
  EXPECT_GE(schedule.runs[3].value().begin, schedule.runs[2].value().end);
  EXPECT_LE(std::ranges::max(schedule.it_watts.values()) * units::W, budget);
}

TEST_F(Queue, ARecordedJobKeepsItsDrawAndIsSlowedOnlyWhileItWorksAboveTheCap) {
  const auto run = [&](RecordedDraw draw, bool max_q) {
    Trace trace{.jobs = {job(0, 10, 8)}};
    trace.jobs[0].draw = draw;
    return run_queue(trace, cluster, {.max_q = max_q}, nullptr);
  };
  const auto extra_hours = [&](RecordedDraw draw) {
    return run(draw, true).runs[0].value().length() / units::h - 10;
  };
  const RecordedDraw light{0.4, 300 * units::W, 100 * units::W};
  EXPECT_NEAR(run(light, false).busy_gpu_energy / units::kWh, 8 * 10 * 0.18, 1e-9);
  EXPECT_NEAR(extra_hours(light), 0, 1e-6);
  const double busy = extra_hours({.working = 690 * units::W});
  EXPECT_GT(busy, 0.2);
  EXPECT_NEAR(extra_hours({0.4, 690 * units::W, 100 * units::W}), 0.4 * busy, 1e-6);
}

TEST_F(Queue, ADeferredJobGoesAheadOfANewcomerThatWouldTakeItsGpus) {
  const Signal grid = grid_then(daily_wave);
  for (const bool has_limits : {true, false}) {
    std::vector jobs{job(0, 2, 8), job(3, 200, 16)};
    if (has_limits) jobs = {job(0, 2, 8, 2), job(3, 200, 16, 200)};
    jobs[1].is_protected = true;
    EXPECT_THAT(starts({jobs[0]}, {.clean_starts = true}, &grid), ElementsAre(::testing::Ge(11)));
    EXPECT_THAT(starts(jobs, {.clean_starts = true}, &grid), ElementsAre(3, 5));
  }
}

TEST_F(Queue, DeferredJobsLeaveRoomForThoseThatCannotWait) {
  Trace trace{.jobs = std::vector(8, job(0, 2, 4, 2.5))};
  for (int hour = 6; hour < 20; ++hour) {
    trace.jobs.push_back(job(hour + 0.25, 0.25, 4, 0.25));
    trace.jobs.back().is_protected = true;
  }
  const Signal grid = grid_then(daily_wave);
  const Schedule schedule = run_queue(trace, cluster, {.clean_starts = true}, &grid);
  EXPECT_GT(schedule.deferrals[0], 8 * units::h);
  for (std::size_t i = 8; i < trace.jobs.size(); ++i)
    EXPECT_EQ(schedule.runs[i].value().begin, trace.jobs[i].submit) << i;
}

TEST_F(Queue, AClusterThatIsUsuallyFullDefersNoJobOfUnknownLength) {
  const Signal grid = grid_then(daily_wave);
  const auto last_deferral = [&](int busy_gpus) {
    Trace trace{.jobs = {job(-400, 600, busy_gpus), job(0, 1, 1)}};
    trace.jobs[0].is_protected = true;
    return run_queue(trace, cluster, {.clean_starts = true}, &grid).deferrals[1];
  };
  EXPECT_GT(last_deferral(8), 5 * units::h);
  EXPECT_EQ(last_deferral(15), Duration{});
}

TEST_F(Queue, ALongDeferredJobIsNoLongerSlowedOnceItsSlackIsUsedUp) {
  const Signal grid = grid_then(daily_wave);
  const Trace trace{.jobs = {job(0, 1000, 8)}};
  const Scenario scenario{.max_q = true, .clean_starts = true};
  const Period run = run_queue(trace, cluster, scenario, &grid).runs[0].value();
  EXPECT_GT(run.begin, zero + 10 * units::h);
  EXPECT_LE(run.end, zero + 1024 * units::h);
  EXPECT_GT(run.end, zero + 1023.9 * units::h) << "it has MAX-Q for as long as it can";
}

TEST_F(Queue, NoDeferredJobWithATimeLimitMissesItsDeadlineWhileTheClusterHasRoom) {
  const Signal grid{.typical = Pattern([] {
                      std::vector<double> values(Pattern::month_hours);
                      for (std::size_t hour = 0; hour < values.size(); ++hour)
                        values[hour] = daily_wave(static_cast<int>(hour));
                      return values;
                    }())};
  int deferred = 0;
  for_all(100, [&] {
    // Whole nodes, and no more of them at once than there are.
    Trace trace;
    std::array<double, 2> free_at{};
    for (int i = 0; i < 16; ++i) {
      double& hour = *std::ranges::min_element(free_at);
      const double limit = any_int(1, 8) * 0.25;
      TraceJob& next = trace.jobs.emplace_back(job(hour, limit * any_number(0.5, 1), 8, limit));
      next.finish_within = (limit + any_int(5, 30)) * units::h;
      hour += 1.1 * limit + any_int(0, 6);
    }
    const Scenario scenario{.max_q = true, .clean_starts = true, .sleep_idle = any_int(0, 1) == 0};
    const Schedule schedule = run_queue(trace, cluster, scenario, &grid);
    for (std::size_t i = 0; i < trace.jobs.size(); ++i) {
      const TraceJob& asked = trace.jobs[i];
      holds(schedule.runs[i].value().end <= asked.submit + asked.finish_within.value(), "in time");
      if (schedule.deferrals[i] > Duration{}) ++deferred;
    }
  });
  EXPECT_GT(deferred, 500);
}

TEST_F(Queue, TheBaselineIsChargedForTheTimeThatADeferralAddsAndSleepGainsNothingFromIt) {
  const Site site{.grid = Grid{grid_then(daily_wave)}, .cooling = FixedPue{1}};
  const Scenario asked{.clean_starts = true, .sleep_idle = true};
  Warnings warnings;
  const Replay all = must(replay({.jobs = {job(0, 1, 8, 1)}}, cluster, site, asked, warnings));
  for (const ScenarioResult& result : all.results) {
    if (result.scenario.clean_starts) {
      EXPECT_GT(result.footprint.it, 3 * all.as_it_ran().footprint.it);
      EXPECT_NEAR(result.footprint.it / result.baseline.it, 1, 0.05) << result.scenario.name;
    } else {
      EXPECT_EQ(result.baseline.it, all.as_it_ran().footprint.it) << result.scenario.name;
    }
  }
}

TEST_F(Queue, ALongerRunPaysForItsHosts) {
  const PowerCurve& curve = cluster.system.gpu.curve;
  const Power budget = fixed_power(cluster) + 16 * 400.5 * units::W;
  const Site site{.grid = Grid{{.typical = Pattern({500})}}, .cooling = FixedPue{1.5}};
  Warnings warnings;
  const Replay all =
      must(replay({.jobs = {job(0, 10, 16)}}, cluster, site, {.budget = budget}, warnings));
  const OperatingPoint point = curve.operate(Work::compute_bound, {400 * units::W});
  const Energy it = (fixed_power(cluster) + 16 * point.power) * (10 * units::h / point.speed);
  EXPECT_NEAR(all.asked().footprint.facility / it, 1.5, 1e-9);
  EXPECT_NEAR(all.asked().job_energy / it, 1, 1e-9);
  EXPECT_NEAR(all.asked().footprint.carbon.value() / units::kg, 0.75 * (it / units::kWh), 1e-6);
  EXPECT_NEAR(all.asked().mean_slowdown.value(), 1 / point.speed - 1, 1e-9);
  EXPECT_EQ(all.as_it_ran().over_budget / units::h, 10);
}

TEST_F(Queue, EveryJobRunsOrIsImpossibleWithinTheGpusAndTheBudget) {
  const Signal grid = grid_then(daily_wave);
  for_all(150, [&] {
    Trace trace;
    double hour = 0;
    for (int i = any_int(1, 40); i > 0; --i) {
      hour += any_int(0, 2) * 0.5;
      TraceJob& next = trace.jobs.emplace_back(job(hour, any_int(0, 20) * 0.25, any_int(1, 18)));
      if (any_int(0, 1) == 0) next.time_limit = any_int(0, 9) * units::h;
      if (any_int(0, 2) == 0) next.work = Work::memory_bound;
      if (any_int(0, 3) == 0) next.max_slowdown = any_number(0, 0.3);
      if (any_int(0, 3) == 0)
        next.draw = {any_int(0, 4) / 4.0, any_number(0, 800) * units::W, 90 * units::W};
      next.is_protected = any_int(0, 7) == 0;
    }
    const Power budget = idle_cluster_power(cluster) + any_number(0, 11) * units::kW;
    const Scenario scenario{.max_q = any_int(0, 1) == 0,
                            .budget = budget,
                            .uniform_cap = any_int(0, 3) == 0,
                            .clean_starts = any_int(0, 1) == 0,
                            .sleep_idle = any_int(0, 1) == 0,
                            .slack = any_int(1, 24) * units::h,
                            .sleep_rules = {.spare_nodes = any_int(0, 1)}};
    const Schedule schedule = run_queue(trace, cluster, scenario, &grid);
    holds(std::ranges::max(schedule.it_watts.values()) * units::W <= budget, "within the budget");
    holds(std::ranges::count(schedule.runs, std::optional<Period>{}) ==
              std::ssize(schedule.impossible),
          "none is lost");
    for (std::size_t i = 0; i < trace.jobs.size(); ++i) {
      const auto& run = schedule.runs[i];
      if (!run) continue;
      holds(run->begin >= trace.jobs[i].submit, "it starts once submitted");
      holds(run->length() >= trace.jobs[i].duration - 1e-3 * units::s, "it does all its work");
      int busy = 0;
      for (std::size_t k = 0; k < trace.jobs.size(); ++k) {
        const auto& other = schedule.runs[k];
        if (other && other->begin <= run->begin && run->begin < other->end)
          busy += trace.jobs[k].gpus;
      }
      holds(busy <= cluster.gpus(), "no GPU is shared");
    }
  });
}

}  // namespace joulepod::test
