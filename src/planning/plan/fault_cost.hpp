#pragma once

#include "model/site/fault_cost.hpp"
#include "planning/plan/planner.hpp"

namespace joulepod {

/// The job runs on the most GPUs that it allows, in the layout that is fastest on sound links.
Result<FaultCost> price_faults(const PlanRequest& request, Warnings& warnings);

}  // namespace joulepod
