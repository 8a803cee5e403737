#pragma once

#include <vector>

#include "superpod/fabric/graph.hpp"

namespace joulepod {

/// Sets each switch's tier from the shape of the graph alone. A leaf with no host is still a leaf,
/// and a spine that holds a management host is still a spine.
void assign_tiers(FabricGraph& graph);

/// The other switches that a device has cables to, each once, in rising order.
std::vector<int> neighbour_switches(const FabricGraph& graph, int device);

/// Whether a switch's plug leads to a switch of the next tier up.
inline bool leads_up(const FabricGraph& graph, int device, const Plug& plug) {
  return graph.device(plug.peer.device).tier == graph.device(device).tier + 1;
}

/// Host adapters on a switch; aggregation nodes do not count.
int adapters_on(const FabricGraph& graph, int device);

}  // namespace joulepod
