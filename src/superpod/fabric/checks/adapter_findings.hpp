#pragma once

#include <optional>

#include "model/hardware/catalog.hpp"
#include "superpod/fabric/dumps/adapter_status.hpp"
#include "superpod/fabric/finding.hpp"
#include "superpod/fabric/graph.hpp"

namespace joulepod {

/// Judges each host's ports against its others of the same model, and against the system if one is
/// named. A fault that `findings` has from the dump already is not added again.
void add_adapter_findings(const std::vector<HostStatus>& hosts, const FabricGraph& graph,
                          const std::optional<SystemSpec>& system, Findings& findings);

}  // namespace joulepod
