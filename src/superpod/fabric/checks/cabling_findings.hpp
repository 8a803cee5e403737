#pragma once

#include "superpod/fabric/checks/deviations.hpp"
#include "superpod/fabric/finding.hpp"

// Deviations in words, with those of one cause in one finding.
namespace joulepod {

/// Missing switches, uplinks, adapters and hosts.
Findings absence_findings(const FabricGraph& graph, const Deviations& found);

/// Cables that took each other's places are one finding.
Findings stray_findings(const FabricGraph& graph, const std::vector<StrayCable>& strays);

Findings unexpected_link_findings(const FabricGraph& graph, const std::vector<int>& links);
Findings inactive_link_findings(const FabricGraph& graph, const std::vector<int>& links);
Findings unnamed_host_findings(const FabricGraph& graph);

}  // namespace joulepod
