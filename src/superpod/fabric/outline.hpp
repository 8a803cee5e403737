#pragma once

#include <string>
#include <vector>

#include "superpod/fabric/graph.hpp"

// A fabric's coarse structure, for its drawing and for Slurm's topology.conf. It needs the devices'
// tiers, and uses their units and rails where those are set. Numbers are indices of devices.
namespace joulepod {

struct OutlineHost {
  /// Empty for an adapter that names no host.
  std::string name;
  std::vector<int> adapters;
  /// False for one on no rail, such as UFM, in a fabric that has rails.
  bool computes = true;
};

/// Leaves that serve the same hosts. A host is in the cell that most of its adapters reach.
struct OutlineCell {
  std::vector<int> leaves;
  std::vector<OutlineHost> hosts;
};

/// Cells that reach each other without a core switch.
struct OutlineSection {
  /// Spines that share leaves are one group.
  std::vector<std::vector<int>> spine_groups;
  std::vector<OutlineCell> cells;
  /// The same for all sections between which there is a path.
  int island = 0;
};

struct FabricOutline {
  std::vector<OutlineSection> sections;
  /// The third tier and any above it, with switches that are in no tier.
  std::vector<int> cores;
};

FabricOutline outline_of(const FabricGraph& graph);

}  // namespace joulepod
