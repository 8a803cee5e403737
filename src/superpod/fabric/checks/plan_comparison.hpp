#pragma once

#include <optional>

#include "superpod/fabric/checks/survey.hpp"
#include "superpod/fabric/finding.hpp"

namespace joulepod {

struct PlanComparison {
  Deviations deviations;
  /// Of the planned cables that are there, the share that is where the plan has it.
  double agreement = 1;
  /// Hosts that have another name than the plan gives their place.
  int renamed_hosts = 0;
};

/// Compares port by port. Devices are matched by name, and the rest by their place. Empty if too
/// few switches have the plan's names to start from.
std::optional<PlanComparison> compare_with_plan(const Survey& survey, FabricGraph plan);

/// For a pod with its own names and port order: compares the counts of hosts, rails and switches.
/// What `found` explains is not reported again.
Findings compare_counts(const Survey& survey, const Deviations& found, const FabricGraph& design);

}  // namespace joulepod
