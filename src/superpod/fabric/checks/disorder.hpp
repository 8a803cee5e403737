#pragma once

#include <vector>

#include "superpod/fabric/checks/topology.hpp"
#include "superpod/fabric/finding.hpp"

namespace joulepod {

/// The parts of a fabric that have no pattern. A comparison with what most devices do finds nothing
/// there, or nothing that is true.
struct CablingDisorder {
  /// Indices of the hosts whose adapters are spread over the switches as no other host's are.
  std::vector<int> hosts;
  /// The switches whose cables to other switches are spread as no other's are.
  std::vector<int> switches;
};

/// A list is empty unless most of the comparable devices belong in it.
CablingDisorder find_disorder(const FabricTopology& topology, FabricUse use);

Findings disorder_findings(const FabricTopology& topology, const CablingDisorder& disorder);

}  // namespace joulepod
