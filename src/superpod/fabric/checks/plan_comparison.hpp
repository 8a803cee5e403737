#pragma once

#include <optional>

#include "superpod/fabric/checks/deviations.hpp"
#include "superpod/fabric/checks/topology.hpp"
#include "superpod/fabric/finding.hpp"

namespace joulepod {

struct PlanComparison {
  Deviations deviations;
  /// Of the planned cables that are there, the share that is where the plan has it.
  double agreement = 1;
  /// Hosts that were matched by their ports, because their names are not in the plan.
  int renamed_hosts = 0;
};

/// Compares port by port. Devices are matched by name, or else by what they are cabled to. Empty if
/// too few switches have the plan's names to start from.
std::optional<PlanComparison> compare_with_plan(const FabricTopology& topology, FabricGraph plan);

/// For a pod with its own names and port order: compares the counts of hosts, rails and switches.
/// What `found` explains is not reported again.
Findings compare_counts(const FabricTopology& topology, const Deviations& found,
                        const FabricGraph& design);

}  // namespace joulepod
