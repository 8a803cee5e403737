#include "inputs/hardware/cluster_file.hpp"
#include "inputs/site/grid_file.hpp"
#include "made_up_grid.hpp"
#include "operation/replay/replay.hpp"
#include "operation/replay/running_jobs.hpp"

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

TEST_F(Queue, CleanStartsFollowThePastAndDoNotPileUp) {
  const std::vector jobs{job(0, 2, 16, 2), job(0, 2, 16, 2)};
  const Signal same = grid_then(daily_wave);
  const Signal opposite = grid_then([](int hour) { return daily_wave(hour + 12); });
  const auto hours = starts(jobs, {.clean_starts = true}, &same);
  EXPECT_EQ(hours[0], 11);
  EXPECT_EQ(std::abs(hours[1] - hours[0]), 2);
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
      next.is_protected = any_int(0, 7) == 0;
    }
    const Power budget = idle_cluster_power(cluster) + any_number(0, 11) * units::kW;
    const Scenario scenario{"", any_int(0, 1) == 0, budget, any_int(0, 3) == 0, any_int(0, 1) == 0};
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
