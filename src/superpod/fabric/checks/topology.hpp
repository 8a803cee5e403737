#pragma once

#include <array>

#include "base/core/named.hpp"
#include "superpod/fabric/checks/rails.hpp"

namespace joulepod {

/// What a fabric is for. Only a compute fabric has its rails checked.
enum class FabricUse { inferred, compute, storage };

inline constexpr std::array<Named<FabricUse>, 3> fabric_use_names{
    {{"auto", FabricUse::inferred},
     {"compute", FabricUse::compute},
     {"storage", FabricUse::storage}}};

/// A graph with its structure worked out: tiers, hosts and rails.
struct FabricTopology {
  FabricGraph graph;
  std::vector<FabricHost> hosts;
  /// Empty unless the fabric is rail-optimised.
  std::vector<RailUnit> units;
  /// For each device, whether it is a leaf for compute hosts, and not for a few management hosts.
  std::vector<bool> compute_leaf;
  /// The most rails that a unit has; 0 with no units.
  int rails = 0;
};

FabricTopology analyse_topology(FabricGraph graph, FabricUse use);

}  // namespace joulepod
