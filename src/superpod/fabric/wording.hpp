#pragma once

#include <string>
#include <vector>

#include "base/formats/human.hpp"
#include "superpod/fabric/finding.hpp"
#include "superpod/fabric/graph.hpp"

// The phrases and places that findings and reports share.
namespace joulepod {

/// "leaf01 port 3", or "node001 mlx5_0" for an adapter. A port that is not known is left out.
std::string port_name(const FabricGraph& graph, Port port);

/// "a, b and c", or "a, b, c, d and 5 more".
std::string short_list(const std::vector<std::string>& items, std::size_t most = 4);

/// "412 GB/s" or "25.2 TB/s"
std::string format(Bandwidth bandwidth);

/// Adds a switch's port to the finding's places, with the adapter that is on it, and marks both.
void add_place(Finding& finding, const FabricGraph& graph, Port at_switch, int adapter = -1);
/// Adds both ends of a link.
void add_link_places(Finding& finding, const FabricGraph& graph, Port a, Port b);

}  // namespace joulepod
