#pragma once

#include "operation/schedulers/slurm/sbatch.hpp"
#include "planning/plan/planner.hpp"

namespace joulepod {

/// The plan's start, nodes, time limit and profile for sbatch, with what the plan expects.
Submission submission_of(const PlanRequest& request, const PlanOutcome& outcome, Instant now);

}  // namespace joulepod
