#pragma once

#include <map>
#include <vector>

#include "superpod/fabric/checks/deviations.hpp"
#include "superpod/fabric/checks/topology.hpp"

// With no plan to compare with, the cabling is compared with the pattern that most of it follows.
namespace joulepod {

/// Switches of one tier that have their uplinks to the same upper switches. In a fat tree, each has
/// the same number of cables to each of those.
struct SwitchGroup {
  int tier = 1;
  std::vector<int> members;
  /// For each upper switch, the cables that a member has to it.
  std::map<int, int> cables;
  /// For each port of a member, the upper switch that it leads to on most of them.
  std::map<int, int> upper_at_port;
  /// A member's total number of uplinks.
  int uplinks = 0;
  /// False if members spread their uplinks in different ways, so that only the total can be
  /// checked.
  bool uniform = true;
};

std::vector<SwitchGroup> group_switches(const FabricTopology& topology);

/// Finds adapters that are missing, or on another leaf or port than those of similar hosts.
void check_host_cables(const FabricTopology& topology, Deviations& found);

/// Finds missing switches, and cables between switches that are missing, miscabled or surplus.
void check_switch_cables(const FabricTopology& topology, Deviations& found);

/// A switch that is off is not in the dump. It shows as a rail that a unit lacks, or as the same
/// free ports on each of the switches that should reach it.
void find_missing_switches(const FabricTopology& topology, const std::vector<SwitchGroup>& groups,
                           Deviations& found);

/// The compute hosts, those with no name included.
int count_compute_hosts(const FabricTopology& topology);

}  // namespace joulepod
