#pragma once

#include <string>

#include "superpod/fabric/finding.hpp"
#include "superpod/fabric/graph.hpp"

namespace joulepod {

/// The fabric as one SVG element, which also stands alone as a file. It has no script and no style
/// sheet, and its text takes the colour of the page. The devices of errors and warnings are marked,
/// with the findings' numbers from 1, which `data-findings` also holds.
std::string fabric_svg(const FabricGraph& graph, const Findings& findings = {});

}  // namespace joulepod
