#pragma once

#include "model/pod/cluster.hpp"
#include "superpod/fabric/checks/deviations.hpp"
#include "superpod/fabric/checks/topology.hpp"
#include "superpod/fabric/finding.hpp"

namespace joulepod {

/// What the fabric can carry, as the cost model takes it.
struct FabricCapacity {
  /// As it would be with the faults repaired; at least 1.
  double oversubscription = 1;
  LinkHealth health;
  /// What most compute hosts' links should have.
  LinkRate host_link;
  /// Set if it is oversubscribed.
  std::optional<Finding> finding;
};

FabricCapacity capacity_of(const FabricTopology& topology, const Deviations& found,
                           const std::vector<LinkRate>& expected);

}  // namespace joulepod
