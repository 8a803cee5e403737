#include "operation/budget/policy.hpp"

#include "model/hardware/catalog.hpp"
#include "support/testing.hpp"

namespace joulepod::test {

class Policy : public ::testing::Test {
 protected:
  Policy() {
    const Catalog catalog = must(load_catalog());
    for (const char* gpu : {"h100", "a100", "b200"}) {
      for (const Work work : {Work::compute_bound, Work::memory_bound})
        ladders.emplace_back(must(find_named(catalog.gpus, gpu, "GPU")).curve, work);
    }
  }

  std::vector<BudgetJob> any_jobs(int most, int largest, bool with_promises) const {
    std::vector<BudgetJob> jobs(any_int(0, most));
    for (BudgetJob& job : jobs) {
      job = {any_int(1, largest), &ladders.at(any_int(0, 5))};
      job.is_protected = with_promises && any_int(0, 5) == 0;
      if (with_promises && any_int(0, 2) == 0) job.max_slowdown = any_number(0, 0.5);
    }
    return jobs;
  }

  /// From below the lowest caps to above the highest.
  static BudgetLimit any_limit(const std::vector<BudgetJob>& jobs) {
    BudgetLimit limit{{}, any_number(0, 9) * units::kW, any_int(0, 50), 68 * units::W};
    limit.limit = limit.fixed + limit.idle_gpus * limit.idle_gpu_power;
    const double each = any_number(50, 1100);
    for (const BudgetJob& job : jobs) limit.limit += job.gpus * each * units::W;
    return limit;
  }

  static Power sum_of_caps(const std::vector<BudgetJob>& jobs, const std::vector<int>& rungs,
                           const BudgetLimit& limit) {
    Power sum = limit.fixed + limit.idle_gpus * limit.idle_gpu_power;
    for (std::size_t i = 0; i < jobs.size(); ++i)
      sum += jobs[i].gpus * jobs[i].ladder->cap(rungs[i]);
    return sum;
  }

  std::vector<SpeedLadder> ladders;
};

TEST_F(Policy, NeverPassesALimitThatCanBeReachedAndSaysWhenItCannot) {
  for_all(1000, [&] {
    const auto jobs = any_jobs(30, 512, true);
    const BudgetLimit limit = any_limit(jobs);
    const CapDecision caps = decide_caps(jobs, limit);
    const std::vector<int> lowest(jobs.size());
    const Power sum = sum_of_caps(jobs, caps.rungs, limit);
    holds(caps.reachable == (sum_of_caps(jobs, lowest, limit) <= limit.limit), "reachable is true");
    holds(caps.reachable ? sum <= limit.limit : caps.rungs == lowest, "within it, or lowest");
    holds(std::abs((sum - caps.worst_case) / units::W) < 1e-3, "the bound is the sum");
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      const int top = jobs[i].ladder->top();
      holds(caps.rungs[i] >= 0 && caps.rungs[i] <= top, "the GPU takes the cap");
      holds(caps.rungs[i] == top ||
                sum + jobs[i].gpus * SpeedLadder::step > limit.limit - 1e-3 * units::W,
            "no watts are left unused");
    }
  });
}

TEST_F(Policy, KeepsEveryPromiseWheneverTheLimitAllows) {
  for_all(1000, [&] {
    const auto jobs = any_jobs(30, 64, true);
    const BudgetLimit limit = any_limit(jobs);
    std::vector<int> promised(jobs.size());
    std::ranges::transform(jobs, promised.begin(), &BudgetJob::promised_rung);
    const CapDecision caps = decide_caps(jobs, limit);
    if (!caps.reachable) return;
    holds(caps.promises_kept == (sum_of_caps(jobs, promised, limit) <= limit.limit), "it says so");
    for (std::size_t i = 0; caps.promises_kept && i < jobs.size(); ++i) {
      const double slowdown = 1 / jobs[i].ladder->at(caps.rungs[i]).speed - 1;
      holds(slowdown <= (jobs[i].is_protected ? 0 : jobs[i].max_slowdown.value_or(99)) + 1e-9,
            "within its bound");
    }
  });
}

TEST_F(Policy, IsWithinOneStepOfAnExhaustiveSearch) {
  for_all(60, [&] {
    const std::vector<BudgetJob> jobs{{any_int(1, 16), &ladders.at(any_int(0, 5))},
                                      {any_int(1, 16), &ladders.at(any_int(0, 5))}};
    const BudgetLimit limit = any_limit(jobs);
    const auto throughput = [&](const std::vector<int>& rungs) {
      return jobs[0].gpus * jobs[0].ladder->at(rungs[0]).speed +
             jobs[1].gpus * jobs[1].ladder->at(rungs[1]).speed;
    };
    double best = 0;
    for (std::vector<int> rungs{0, jobs[1].ladder->top()}; rungs[0] <= jobs[0].ladder->top();
         ++rungs[0]) {
      while (rungs[1] >= 0 && sum_of_caps(jobs, rungs, limit) > limit.limit) --rungs[1];
      if (rungs[1] >= 0) best = std::max(best, throughput(rungs));
    }
    const double step = std::max(jobs[0].gpus * jobs[0].ladder->best_gain(),
                                 jobs[1].gpus * jobs[1].ladder->best_gain());
    holds(throughput(decide_caps(jobs, limit).rungs) >= best - step, "it is the best");
  });
}

TEST_F(Policy, ProtectionComesBeforeBoundsAndIdleWattsGoToBusyGpus) {
  const SpeedLadder& h100 = ladders.front();
  const std::vector<BudgetJob> jobs{{8, &h100, false, 0.01}, {8, &h100, true}};
  const CapDecision caps = decide_caps(jobs, {8800 * units::W, {}, 16, 50 * units::W});
  EXPECT_EQ(h100.cap(caps.rungs[0]) / units::W, 300);
  EXPECT_EQ(h100.cap(caps.rungs[1]) / units::W, 700);
  EXPECT_FALSE(caps.promises_kept);
}

}  // namespace joulepod::test
