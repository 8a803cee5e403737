#pragma once

#include <string>
#include <vector>

#include "model/pod/cluster.hpp"
#include "superpod/design/fat_tree.hpp"
#include "superpod/fabric/graph.hpp"

namespace joulepod {

/// node001, node002 and so on.
std::vector<std::string> numbered_hosts(int nodes);

/// Every cable of the tree. Devices come in this order: the nodes' adapters by node and rail, the
/// leaves by cell and rail, the spines, the cores, and UFM's adapters.
FabricGraph wire_fat_tree(const FatTree& tree, const Blueprint& blueprint,
                          const std::vector<std::string>& hosts);

/// The compute fabric that `pod design` gives this cluster.
Result<FabricGraph> designed_fabric(const Cluster& cluster);

}  // namespace joulepod
