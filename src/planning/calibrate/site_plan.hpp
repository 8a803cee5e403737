#pragma once

#include "planning/plan/job_file.hpp"

// A training job's plan under the site's calibration: what `plan` prints and `submit` sends.
namespace joulepod {

struct PlannedJob {
  PlanRequest request;
  Plan plan;
  std::size_t layouts_costed = 0;
  Duration search_cpu_time;
};

Result<PlannedJob> plan_job(PlanRequest request, const TrainingConstants& built_in,
                            Warnings& warnings);
Result<PlannedJob> plan_job_file(const TomlTable& file, const PlanSettings& settings, Instant now,
                                 Warnings& warnings);

}  // namespace joulepod
