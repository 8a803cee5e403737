#pragma once

#include <map>
#include <string>
#include <vector>

#include "superpod/fabric/hosts.hpp"

namespace joulepod {

/// One rail of one unit.
struct UnitRail {
  /// -1 if the unit lacks this rail's leaf.
  int leaf = -1;
  /// The label of the adapters that belong on it; empty if it is not known.
  std::string label;
};

/// Leaves that serve the same hosts: a scalable unit, or an NVL72 rack.
struct RailUnit {
  std::vector<UnitRail> rails;
  /// Indices of the compute hosts. Those with only a few links, such as UFM, are left out.
  std::vector<int> hosts;
};

/// The units of a rail-optimised fabric, and none for any other. Sets the devices' rail and unit.
std::vector<RailUnit> find_rail_units(FabricGraph& graph, const std::vector<FabricHost>& hosts,
                                      int fewest_rails);

/// Adds the rails that a unit should have and lacks, with their leaf if that is in the dump.
void complete_rails(const FabricGraph& graph, std::vector<RailUnit>& units,
                    const std::vector<FabricHost>& hosts);

/// The names of a unit's leaves, by rail.
std::map<int, std::string> leaf_names_of(const FabricGraph& graph, const RailUnit& unit);

/// For each of a host's links, the rail that its adapter belongs to, or -1 if that is not known.
std::vector<int> rails_of_links(const RailUnit& unit, const FabricHost& host);

}  // namespace joulepod
