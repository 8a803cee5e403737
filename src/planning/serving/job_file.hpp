#pragma once

#include "planning/plan/files/job_file.hpp"
#include "planning/serving/planner.hpp"

namespace joulepod {

/// Reads a whole inference job file, and fills the settings that no flag has set.
Result<InferenceJob> read_inference_job(const TomlTable& file, PlanSettings& settings,
                                        const ServingConstants& constants, Warnings& warnings);

Result<Cluster> cluster_of(const HardwareSettings& settings, const InferenceJob& job,
                           Warnings& warnings);

/// As `request_at_site`, with the goal checked against the kind of job.
Result<ServingRequest> serving_request(InferenceJob job, const PlanSettings& settings, Instant now,
                                       Warnings& warnings);

}  // namespace joulepod
