#pragma once

#include <vector>

#include "base/formats/html.hpp"
#include "planning/plan/planner.hpp"

// A whole split into its parts, drawn as bars on a page and as a table in the terminal.
namespace joulepod {

using Breakdown = std::vector<html::Bar>;

/// A job with a known step time has only compute and communication.
Breakdown step_breakdown(const Option& option);
Breakdown memory_breakdown(const MemoryUse& memory);
Breakdown energy_breakdown(const PlanOutcome& outcome);

Sheet to_sheet(const Breakdown& breakdown, std::string title);
/// Each phase's time and power.
Sheet phase_sheet(const JobLoad& load, const Cluster& cluster);

/// IT power for each whole node, with its share of the network.
Power per_node(Power it, const JobLoad& load, const Cluster& cluster);

}  // namespace joulepod
