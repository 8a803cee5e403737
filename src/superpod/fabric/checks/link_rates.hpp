#pragma once

#include "superpod/fabric/checks/survey.hpp"
#include "superpod/fabric/finding.hpp"

namespace joulepod {

/// For each link, the rate that it should have: the plan's where there is one, and else that of
/// links between the same kinds of device. It is never below the link's own.
std::vector<LinkRate> expected_rates(const Survey& survey, const std::vector<LinkRate>& planned);

/// Narrow and slow links. Those of one host or switch that all fall short alike are one finding.
Findings rate_findings(const FabricGraph& graph, const std::vector<LinkRate>& expected);

}  // namespace joulepod
