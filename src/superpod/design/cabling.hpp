#pragma once

#include <map>
#include <vector>

#include "superpod/design/floor_plan.hpp"
#include "superpod/fabric/cable_list.hpp"

namespace joulepod {

/// What to order of one kind of cable.
struct CableOrder {
  int cables = 0;
  /// Cables by their length.
  std::map<Length, int> lengths;
  int switch_transceivers = 0;
  int host_transceivers = 0;
};

struct Cabling {
  /// One for each link of the graph.
  std::vector<CableRoute> routes;
  std::map<Medium, CableOrder> orders;
  int optical_links = 0;
};

/// Gives each link of `wire_fat_tree`'s graph the next stock length, and the simplest kind of cable
/// that reaches.
Cabling lay_cables(const Blueprint& blueprint, const FatTree& tree, const FabricGraph& graph,
                   const FloorPlan& floor, Warnings& warnings);

}  // namespace joulepod
