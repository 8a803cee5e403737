#pragma once

#include "operation/node/node.hpp"

namespace joulepod {

struct ListedProfile {
  std::string name;
  std::string description;
  /// By model of GPU on this node.
  std::vector<std::pair<std::string, ResolvedProfile>> made;
};

/// The built-in profiles, then the config's. `hardware` may have no GPUs.
std::vector<ListedProfile> list_profiles(const NodeConfig& config, Hardware* hardware,
                                         const NodeReport& status);

}  // namespace joulepod
