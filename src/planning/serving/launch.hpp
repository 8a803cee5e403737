#pragma once

#include <string>
#include <vector>

#include "planning/serving/planner.hpp"

namespace joulepod {

/// A job array with one replica in each task. Holds under TZ=UTC.
std::vector<std::string> sbatch_options(const ServingOutcome& outcome, const Cluster& cluster,
                                        Instant now);

/// One replica's flags, each with its value.
std::vector<std::string> trtllm_flags(const ReplicaSetup& setup);
std::vector<std::string> vllm_flags(const ReplicaSetup& setup);

}  // namespace joulepod
