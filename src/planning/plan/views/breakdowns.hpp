#pragma once

#include <vector>

#include "base/formats/html.hpp"
#include "base/formats/human.hpp"
#include "planning/plan/planner.hpp"

// A whole split into its parts, drawn as bars on a page and as a table in the terminal.
namespace joulepod {

using Breakdown = std::vector<html::Bar>;

template <Dimension D>
html::Bar breakdown_part(std::string_view label, Quantity<D> amount, std::string_view tone = "a") {
  return {std::string(label), amount.base(), format(amount), tone};
}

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
