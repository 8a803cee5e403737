#pragma once

#include "model/pod/cluster.hpp"
#include "superpod/fabric/checks/survey.hpp"
#include "superpod/fabric/finding.hpp"

namespace joulepod {

/// What the fabric can carry, as the cost model takes it.
struct FabricCapacity {
  /// Of the fabric with its faults mended; at least 1.
  double oversubscription = 1;
  LinkHealth health;
  /// What most compute hosts' links should have.
  LinkRate host_link;
  /// Set if it is oversubscribed.
  std::optional<Finding> finding;
};

FabricCapacity capacity_of(const Survey& survey, const Deviations& found,
                           const std::vector<LinkRate>& expected);

}  // namespace joulepod
