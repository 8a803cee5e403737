#include "operation/governor/baseline_draw.hpp"
#include "support/governed_node.hpp"
#include "support/made_up_sweep.hpp"
#include "support/testing.hpp"

namespace joulepod::test {
namespace {

const Duration period = GovernorConfig().period;
const CounterSweep gains = made_up_sweep(550, 0.2);
const CounterSweep gains_little = made_up_sweep(690, 0.9, 0.2);
constexpr Duration quick_step = 0.5 * units::s;

void expect_honest(GovernedNode& node) {
  const JobSaving claimed = node.claimed();
  EXPECT_NEAR(claimed.energy_share.value, node.saving(),
              claimed.energy_share.high - claimed.energy_share.low);
  EXPECT_NEAR(claimed.slowdown.value, node.slowdown(),
              claimed.slowdown.high - claimed.slowdown.low);
}

}  // namespace

TEST(Governor, FindsMostOfTheSavingByProgressOrByCounters) {
  const CounterSweep memory_bound = made_up_sweep(550, 0.2, 0.8);
  for (const auto& [sweep, step, basis, share] :
       {std::tuple{&gains, std::optional(quick_step), SpeedBasis::progress, 0.7},
        {&memory_bound, std::nullopt, SpeedBasis::counters, 0.7},
        {&gains, std::nullopt, SpeedBasis::counters, 0.45}}) {
    GovernedNode node(*sweep, {.step = step});
    node.run_for(150 * period);
    EXPECT_GT(node.saving(), share * best_possible_saving(*sweep, 0.03));
    EXPECT_LT(node.slowdown(), 0.03);
    EXPECT_EQ(node.claimed().basis, basis);
    EXPECT_GT(node.claimed().energy_share.low, 0);
    expect_honest(node);
  }
}

TEST(Governor, TheLimitHoldsWheneverTheJobEnds) {
  for (const double limit : {0.01, 0.03, 0.1}) {
    GovernedNode node(gains, {.max_slowdown = limit, .step = quick_step});
    double worst = 0;
    for (int i = 0; i < 80; ++i) {
      node.run_for(period);
      worst = std::max(worst, node.slowdown());
    }
    EXPECT_LT(worst, limit + 0.002);
    EXPECT_GT(worst, limit / 3);
  }
}

TEST(Governor, ALimitOfNothingKeepsTheBaseline) {
  GovernedNode node(gains, {.max_slowdown = 0});
  node.run_for(40 * period);
  EXPECT_EQ(node.slowdown(), 0);
}

TEST(Governor, ACounterThatIsLowOrNoisyGivesWayToTheClock) {
  CounterSweep low = made_up_sweep(600, 0.9, 0.02);
  // It would show every setting as free.
  for (CounterPoint& point : low.points) point.dram = 0.02;
  CounterSweep noisy = made_up_sweep(600, 0.9);
  noisy.dram_scatter = 0.5;
  for (const CounterSweep& sweep : {low, noisy}) {
    GovernedNode node(sweep, {});
    node.run_for(150 * period);
    EXPECT_EQ(node.claimed().basis, SpeedBasis::clock);
    EXPECT_LT(node.slowdown(), 0.03);
  }
}

TEST(Governor, ACounterThatHidesTheSlowdownIsCheckedByTheClock) {
  CounterSweep blind = made_up_sweep(600, 0.4);
  for (CounterPoint& point : blind.points) point.dram = 0.4;
  GovernedNode node(blind, {});
  node.run_for(150 * period);
  EXPECT_EQ(node.claimed().basis, SpeedBasis::counters);
  EXPECT_LT(node.slowdown(), 0.04);
}

TEST(Governor, StaysAtTheBaselineWhereNothingIsGained) {
  CounterSweep flat = made_up_sweep(300, 1);
  for (CounterPoint& point : flat.points) point.watts = 300 - (1 - point.speed) * 100;
  GovernedNode node(flat, {.step = quick_step});
  node.run_for(100 * period);
  const Duration before = node.time_at_baseline();
  node.run_for(100 * period);
  EXPECT_GT(node.time_at_baseline() - before, 90 * period);
  EXPECT_GT(node.saving(), -0.005);
}

TEST(Governor, FollowsAStartUpAnEvaluationAndAChangeOfWork) {
  GovernedNode node(gains, {});
  const auto play = [&](const CounterSweep* sweep, int periods) {
    node.gpu().load.sweep = sweep;
    node.run_for((periods + 0.4) * period);
    EXPECT_LT(node.slowdown(), 0.03);
  };
  play(nullptr, 10);
  EXPECT_TRUE(node.gpu().is_at_baseline());
  play(&gains, 80);
  play(&gains_little, 10);
  const Energy before = node.gpu().truth().baseline_energy - node.gpu().truth().used;
  play(&gains, 12);
  const Energy saved = node.gpu().truth().baseline_energy - node.gpu().truth().used - before;
  EXPECT_GT(saved, 0.04 * 830 * units::W * 12 * period)
      << "a phase that it knows needs no new search";
  play(&gains_little, 150);
  expect_honest(node);
}

TEST(Governor, AServerIsNotSlowedPastItsLimitThoughItsThroughputNeverChanges) {
  for (const std::optional<Duration> step :
       {std::optional<Duration>(), std::optional(0.05 * units::s)}) {
    GovernedNode node(gains, {.step = step});
    node.gpu().load.demand = 1.0 / 3;
    node.run_for(150 * period);
    EXPECT_NEAR(node.slowdown(), 0, 1e-9);
    EXPECT_LT(node.gpu().truth().busy / node.gpu().truth().work, 1.03);
    EXPECT_GT(node.saving(), 0.003);
  }
}

TEST(Governor, LongStepsLengthenThePeriod) {
  GovernedNode node(gains, {.step = 25 * units::s, .step_scatter = 0.002});
  node.run_for(4 * units::h);
  EXPECT_EQ(node.claimed().basis, SpeedBasis::progress);
  EXPECT_GT(node.saving(), 0.04);
  EXPECT_LT(node.slowdown(), 0.03);
}

TEST(Governor, UsesTheCapWhereTheClockIsRefused) {
  GovernedNode node(gains, {.step = quick_step});
  node.gpu().refuses_clocks = true;
  node.run_for(100 * period);
  EXPECT_GT(node.saving(), 0.04);
}

TEST(Governor, BaselinePeriodsTakeUnderATenthAndLessAsTheIntervalNarrows) {
  GovernedNode node(gains, {.profile = "450W",
                            .governor = {.checked_profiles = {ProfileName::from_text("450W")}},
                            .step = quick_step});
  for (int i = 0; i < 60; ++i) {
    node.run_for(period);
    EXPECT_LE(node.time_at_baseline(), 0.1 * node.elapsed());
  }
  const double early = node.time_at_baseline() / node.elapsed();
  node.run_for(600 * period);
  EXPECT_LT(node.time_at_baseline() / node.elapsed(), 0.75 * early);
  const JobSaving claimed = node.claimed();
  EXPECT_EQ(node.job().stay.saving.parts.at(0).lever, Lever::profile);
  EXPECT_LT(claimed.energy_share.high - claimed.energy_share.low, 0.02);
  expect_honest(node);
}

TEST(Governor, ACheckShowsAProfileThatCostsEnergy) {
  GovernedNode node(
      gains_little,
      {.profile = "200W", .governor = {.checked_profiles = {ProfileName::from_text("200W")}}});
  node.run_for(100 * period);
  EXPECT_LT(node.claimed().energy_share.value, -0.02);
  expect_honest(node);
}

TEST(Governor, AJobThatIsTooShortClaimsNothing) {
  GovernedNode node(gains, {});
  node.run_for(12 * period);
  node.edit([](NodeView& /*view*/) {});
  EXPECT_TRUE(node.claimed().is_too_short);
  EXPECT_FALSE(node.claimed().basis);
}

TEST(Governor, ObeysALockAndABudgetAndThenGoesOn) {
  GovernedNode node(gains, {.governor = {.checked_profiles = {ProfileName::from_text("500W")}}});
  node.run_for(40 * period);
  const auto stays_at = [&](Power limit) {
    node.run_for(period);
    const int writes = node.gpu().writes;
    node.run_for(40 * period);
    return node.gpu().writes == writes && node.gpu().limit() == limit && !node.gpu().lock();
  };
  node.edit([](NodeView& view) {
    must(set_node_profile(view, "", ProfileName::from_text("500W"), /*locked=*/true));
  });
  EXPECT_TRUE(stays_at(500 * units::W));

  node.edit([&](NodeView& view) {
    must(clear_node_profile(view, ""));
    NodePolicy policy;
    policy.budget_caps.serial = 1;
    policy.budget_caps.gpus[node.gpu().identity().uuid] = 420 * units::W;
    adopt_policy(view, policy);
  });
  EXPECT_TRUE(stays_at(420 * units::W));
  EXPECT_THAT(node.job().reasons, Contains(HasSubstr("while a power limit holds")));
  node.edit([](NodeView& view) { adopt_policy(view, {.budget_caps = {.serial = 2}}); });
  EXPECT_EQ(node.job().stay.saving.parts.back().lever, Lever::power_limit);
  EXPECT_EQ(node.job().stay.saving.parts.back().basis, SpeedBasis::model);
  EXPECT_FALSE(stays_at(700 * units::W));
  EXPECT_TRUE(node.job().steering);
}

TEST(Governor, ASwitchCostsNoSyncedSave) {
  GovernedNode node(gains, {});
  node.run_for(period);
  const int saves = node.synced_saves();
  node.run_for(60 * period);
  EXPECT_GT(node.gpu().writes, 10);
  EXPECT_EQ(node.synced_saves(), saves);
}

TEST(Governor, EachBlockHasOneBaselinePeriodThatDependsOnTheJob) {
  const auto drawn_in = [](const std::string& id) {
    std::vector<int> drawn;
    for (int i = 0; i < 1400; ++i) {
      if (is_drawn_for_baseline(id, std::int64_t{14} * 600'000'000 + i, 14)) drawn.push_back(i);
    }
    return drawn;
  };
  const std::vector<int> drawn = drawn_in("4711");
  ASSERT_EQ(drawn.size(), 100);
  std::set<int> places;
  for (const int i : drawn) places.insert(i % 14);
  EXPECT_EQ(places.size(), 14);
  EXPECT_NE(drawn, drawn_in("4712"));
}

TEST(Governor, MeetsItsTargetsWithProgressOnThePublishedTrainingSweeps) {
  NEEDS_DATA();
  double best = 0;
  double saved = 0;
  int jobs = 0;
  for (const CounterSweep& sweep : must(read_counter_sweeps(in_data("")))) {
    if (!sweep.is_training) continue;
    GovernedNode node(sweep, {.step = quick_step});
    node.run_for(150 * period);
    EXPECT_LT(node.slowdown(), 0.032) << sweep.workload;
    best += best_possible_saving(sweep, 0.03);
    saved += node.saving();
    ++jobs;
  }
  EXPECT_EQ(jobs, 13);
  EXPECT_GT(saved, 0.8 * best);
}

}  // namespace joulepod::test
