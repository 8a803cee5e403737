// The planner as a library: requests that are built from values, with no file behind them.

#include "inputs/workload/model_file.hpp"
#include "planning/calibrate/run_rows.hpp"
#include "planning/plan/planner.hpp"
#include "support/testing.hpp"

namespace joulepod::test {

class TypedRequest : public ::testing::Test {
 protected:
  void SetUp() override {
    const Training training{.model = must(find_named(must(model_presets()), "llama3-8b", "model")),
                            .seq_len = 4096,
                            .global_batch = 256};
    request.job = {
        .name = "typed", .step = ModelledStep{training}, .steps = 1000, .gpus = {16, 16}};
    const SystemSpec system = must(find_named(must(load_catalog()).systems, "dgx-h100", "system"));
    request.cluster = must(reference_cluster(system, 2));

    // The grid is dirty, but for the hours from 10:00 to 14:00 on each day.
    std::vector<double> by_month_and_hour(Pattern::month_hours, 500);
    for (std::size_t i = 0; i < by_month_and_hour.size(); ++i) {
      if (i % 24 >= 10 && i % 24 < 14) by_month_and_hour[i] = 100;
    }
    request.site = {.grid = Grid{{.typical = Pattern(by_month_and_hour)}},
                    .cooling = FixedPue{1.2}};
    request.goal = {.earliest = at("2027-03-01T00:00Z")};
  }

  PlanRequest request;
  Warnings warnings;
};

TEST_F(TypedRequest, IsPlannedIntoTheCleanHours) {
  const Plan plan = must(plan_job(request, warnings));
  const PlanOutcome& best = plan.recommended;
  EXPECT_EQ(best.period.begin, at("2027-03-01T10:00Z"));
  EXPECT_EQ(best.option.configuration.layout.value().gpus(), 16);
  EXPECT_NEAR(best.footprint.carbon.value() / (1.2 * best.footprint.it * (100 * units::g_per_kWh)),
              1, 1e-9);
  EXPECT_EQ(plan.search_cpu_time, Duration{});
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(TypedRequest, TakesACalibrationAsAValue) {
  const Configuration fastest = must(plan_job(request, warnings)).baseline.option.configuration;
  const Duration measured = 1.3 * fastest.step.total();
  must(store_runs(request.calibration,
                  {planned_run(request.job, request.cluster, fastest.layout.value(), measured)}));
  const Plan calibrated = must(plan_job(request, warnings));
  EXPECT_NEAR(calibrated.baseline.option.load.step.total() / measured, 1, 0.02);
}

TEST_F(TypedRequest, NeedsTheSeriesOfItsObjective) {
  request.goal.objective = Objective::cost;
  EXPECT_THAT(error_of(plan_job(request, warnings)), HasSubstr("cost needs a price"));
  request.goal.objective = Objective::carbon;
  request.site.grid.reset();
  EXPECT_THAT(error_of(plan_job(request, warnings)), HasSubstr("carbon needs a grid"));
}

}  // namespace joulepod::test
