#include "planning/calibrate/site_plan.hpp"

#include "base/os/clock.hpp"
#include "planning/calibrate/site_model.hpp"

namespace joulepod {

Result<PlannedJob> plan_job(PlanRequest request, const TrainingConstants& built_in,
                            Warnings& warnings) {
  const TrainingConstants constants =
      TRY(site_constants(request.calibration, built_in, request.job, request.cluster, warnings));
  const Duration before = thread_cpu_time();
  const LayoutSearch search =
      TRY(search_or_trust_pins(request.job, request.cluster, constants, warnings));
  const Duration searching = thread_cpu_time() - before;
  Plan plan = TRY(make_plan(request, search));
  return PlannedJob{std::move(request), std::move(plan), search.layouts_costed, searching};
}

Result<PlannedJob> plan_job_file(const TomlTable& file, const PlanSettings& settings, Instant now,
                                 Warnings& warnings) {
  const TrainingConstants built_in = TRY(load_training_constants());
  return plan_job(TRY(read_plan_request(file, settings, built_in, now, warnings)), built_in,
                  warnings);
}

}  // namespace joulepod
