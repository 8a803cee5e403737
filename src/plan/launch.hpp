#pragma once

#include <string>
#include <vector>

#include "plan/planner.hpp"

namespace joulepod {

/// sbatch reads --begin in its own time zone, so these hold under TZ=UTC.
std::vector<std::string> sbatch_options(const PlanOutcome& outcome, const Cluster& cluster,
                                        Instant now);

/// Megatron-LM's flags for the layout, the batch and the precision, each with its value.
std::vector<std::string> megatron_flags(const Job& job, const Layout& layout);

}  // namespace joulepod
