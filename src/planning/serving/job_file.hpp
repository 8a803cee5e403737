#pragma once

#include "planning/plan/job_file.hpp"
#include "planning/serving/planner.hpp"

namespace joulepod {

/// Reads a whole inference job file, and fills the settings that no flag has set.
Result<InferenceJob> read_inference_job(const TomlTable& file, PlanSettings& settings,
                                        const ServingConstants& constants, Warnings& warnings);

Result<Cluster> cluster_of(const HardwareSettings& settings, const InferenceJob& job,
                           Warnings& warnings);

Result<ServingRequest> read_serving_request(const TomlTable& file, PlanSettings settings,
                                            const ServingConstants& constants, Instant now,
                                            Warnings& warnings);

}  // namespace joulepod
