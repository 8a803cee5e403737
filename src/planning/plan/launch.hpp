#pragma once

#include <string>
#include <vector>

#include "planning/plan/planner.hpp"

namespace joulepod {

/// sbatch reads --begin in its own time zone, so these hold under TZ=UTC.
std::vector<std::string> sbatch_options(const Contender& job, Instant start, const Cluster& cluster,
                                        Instant now);
std::vector<std::string> sbatch_options(const PlanOutcome& outcome, const Cluster& cluster,
                                        Instant now);

/// The steps to run: the job's own, and with local steps those that make up for them.
double steps_to_run(const Job& job, double steps_factor);

/// Megatron-LM's flags for the layout, the batch and the precision, each with its value. The job
/// must have a model. Megatron has no local steps, so with them the flags are those of one replica.
std::vector<std::string> megatron_flags(const Job& job, const Layout& layout,
                                        double steps_factor = 1);

}  // namespace joulepod
