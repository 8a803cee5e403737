#pragma once

#include <string>

#include "base/core/result.hpp"
#include "superpod/fabric/graph.hpp"

namespace joulepod {

/// The file that ibsim starts a simulated fabric from. It has no aggregation nodes, and links
/// faster than HDR are written as HDR, since ibsim 0.10 would turn them into SDR.
std::string ibsim_net(const FabricGraph& graph, Warnings& warnings);

}  // namespace joulepod
