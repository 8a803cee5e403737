#pragma once

#include <optional>
#include <vector>

#include "model/hardware/catalog.hpp"
#include "superpod/fabric/checks/deviations.hpp"
#include "superpod/fabric/checks/topology.hpp"
#include "superpod/fabric/dumps/ibstat.hpp"
#include "superpod/fabric/dumps/opensm_log.hpp"
#include "superpod/fabric/finding.hpp"

// The functions that make findings, one for each cause. A new check is a function here, a call in
// check.cpp, a FindingKind, and a row in docs/fabric-check.md.
namespace joulepod {

/// Missing switches, uplinks, adapters and hosts.
Findings missing_part_findings(const FabricGraph& graph, const Deviations& found);
Findings unexpected_link_findings(const FabricGraph& graph, const std::vector<int>& links);
Findings inactive_link_findings(const FabricGraph& graph, const std::vector<int>& links);
Findings unnamed_host_findings(const FabricGraph& graph);
Findings routing_findings(const Routing& routing);

/// Cables that are in each other's ports are one finding.
Findings miscabling_findings(const FabricGraph& graph, const std::vector<MiscabledLink>& cables);

/// For each link, the rate that it should have: the plan's where there is one, and else that of
/// links between the same kinds of device. It is never below the link's own.
std::vector<LinkRate> expected_rates(const FabricTopology& topology,
                                     const std::vector<LinkRate>& planned);
/// Narrow and slow links. Those of one host or switch that are all degraded alike are one finding.
Findings rate_findings(const FabricGraph& graph, const std::vector<LinkRate>& expected);

/// Compares each port that ibstat lists with the host's others of the same model, and with the
/// system if one is named. A fault that `findings` has from the dump is not added again.
void add_adapter_findings(const std::vector<HostStatus>& hosts, const FabricGraph& graph,
                          const std::optional<SystemSpec>& system, Findings& findings);

}  // namespace joulepod
