#pragma once

#include <string>
#include <vector>

#include "apps/server/fleet.hpp"

namespace joulepod {

/// Something that holds back a node's GPUs, although the node may have what the server wants.
struct NodeWarning {
  /// The same for every node with this cause, so that the overview can list them together.
  std::string summary;
  /// With the GPUs and their figures.
  std::string detail;
};

/// None for a node that is not reporting.
std::vector<NodeWarning> warnings_of(const SeenNode& node);

}  // namespace joulepod
