#include <algorithm>
#include <set>

#include "superpod/fabric/checks/pattern.hpp"
#include "superpod/fabric/device_names.hpp"
#include "superpod/fabric/histogram.hpp"
#include "superpod/fabric/tiers.hpp"

namespace joulepod {
namespace {

/// The lower or the upper switches of a group. All of them reach a given switch of the other side
/// through the same port numbers.
struct GroupSide {
  std::vector<int> switches;
  /// For each switch of the other side, the port numbers that lead to it.
  std::map<int, std::vector<int>> ports;
};

/// Free port numbers, the same on each switch of a side, that would lead to one missing switch.
struct PortGap {
  const GroupSide* side = nullptr;
  std::vector<int> numbers;
};

GroupSide lower_side(const SwitchGroup& group) {
  GroupSide side{group.members, {}};
  for (const auto& [port, upper] : group.upper_at_port) side.ports[upper].push_back(port);
  return side;
}

GroupSide upper_side(const FabricGraph& graph, const SwitchGroup& group) {
  GroupSide side;
  for (const auto& [upper, count] : group.cables) side.switches.push_back(upper);
  std::map<int, Histogram<int>> usage;
  for (const int member : group.members) {
    for (const Plug& plug : graph.plugs(member)) {
      if (leads_up(graph, member, plug)) usage[plug.peer.number].add(member);
    }
  }
  for (const auto& [port, members] : usage) side.ports[members.mode()].push_back(port);
  return side;
}

std::set<int> used_ports(const GroupSide& side) {
  std::set<int> used;
  for (const auto& [other, ports] : side.ports) used.insert(ports.begin(), ports.end());
  return used;
}

bool free_on_all(const FabricGraph& graph, const GroupSide& side, int port) {
  return std::ranges::none_of(side.switches, [&](int device) {
    return graph.plug({device, port}).has_value();
  });
}

std::set<int> free_ports_between(const FabricGraph& graph, const GroupSide& side, int first,
                                 int last) {
  std::set<int> ports;
  for (int port = first; port <= last; ++port) {
    if (free_on_all(graph, side, port)) ports.insert(port);
  }
  return ports;
}

/// Splits free ports into gaps, spaced like the ports that lead to a present switch. Empty if they
/// do not fit that spacing.
std::vector<PortGap> gaps_among(const GroupSide& side, std::set<int> ports) {
  Histogram<std::vector<int>> spacings;
  for (auto [other, offsets] : side.ports) {
    const int first = offsets.front();
    for (int& offset : offsets) offset -= first;
    spacings.add(offsets);
  }
  const auto spacing = spacings.majority();
  std::vector<PortGap> gaps;
  while (spacing && !ports.empty()) {
    const int first = *ports.begin();
    PortGap& gap = gaps.emplace_back(PortGap{&side, {}});
    for (const int offset : *spacing) {
      const int port = first + offset;
      // Where ports are interleaved, the last switch's second port is beyond the last one in use.
      const bool is_free = ports.erase(port) > 0;
      if (!is_free && port < *used_ports(side).rbegin()) return {};
      gap.numbers.push_back(port);
    }
  }
  return gaps;
}

std::vector<PortGap> inner_gaps(const FabricGraph& graph, const GroupSide& side) {
  const std::set<int> used = used_ports(side);
  if (used.empty()) return {};
  return gaps_among(side, free_ports_between(graph, side, *used.begin(), *used.rbegin()));
}

MissingSwitch switch_behind(const FabricGraph& graph, const PortGap& gap, int tier) {
  std::map<int, std::string> names;
  for (const auto& [other, ports] : gap.side->ports) names[ports[0]] = graph.device(other).name;
  MissingSwitch missing{.name = name_in_series(names, gap.numbers[0]).value_or(""), .tier = tier};
  for (const int device : gap.side->switches) {
    for (const int number : gap.numbers) missing.ports.push_back({device, number});
  }
  return missing;
}

int most_downlinks(const FabricGraph& graph, const SwitchGroup& group) {
  Histogram<int> counts;
  for (const int member : group.members) {
    counts.add(static_cast<int>(std::ranges::count_if(graph.plugs(member), [&](const Plug& plug) {
      const Device& peer = graph.device(plug.peer.device);
      return peer.kind != DeviceKind::aggregation_node && peer.tier < group.tier;
    })));
  }
  return counts.greatest_with_share(0.25);
}

/// The uplink ports of `peer` that this group leaves free, if they account for its fewer uplinks.
std::set<int> ports_that_peers_use(const FabricGraph& graph, const GroupSide& side,
                                   const SwitchGroup& group, const SwitchGroup& peer) {
  std::set<int> ports;
  for (const auto& [port, upper] : peer.upper_at_port) {
    if (free_on_all(graph, side, port)) ports.insert(port);
  }
  const bool explains =
      group.uplinks + count_of(ports) == peer.uplinks && count_of(ports) <= group.uplinks;
  return explains ? ports : std::set<int>{};
}

/// A gap for one switch before the first used port or after the last. If both are free, the names
/// decide: a gap before the first switch would otherwise be switch number 0.
std::vector<PortGap> gap_at_an_end(const FabricGraph& graph, const GroupSide& side, int width) {
  const auto gap_from = [&](int first) {
    const int last = std::min(first + width - 1, graph.device(side.switches[0]).ports);
    const std::set<int> spare = free_ports_between(graph, side, std::max(first, 1), last);
    return count_of(spare) == width ? gaps_among(side, spare) : std::vector<PortGap>{};
  };
  const std::set<int> used = used_ports(side);
  std::vector<PortGap> before = gap_from(*used.begin() - width);
  std::vector<PortGap> after = gap_from(*used.rbegin() + 1);
  if (before.empty() || after.empty()) return before.empty() ? after : before;
  const std::string name = switch_behind(graph, before[0], 0).name;
  const std::string_view number =
      std::string_view(name).substr(name.find_last_not_of("0123456789") + 1);
  return number.find_first_not_of('0') == std::string_view::npos ? after : before;
}

void find_missing_uppers(const FabricGraph& graph, const SwitchGroup& group,
                         const SwitchGroup& peer, Deviations& found) {
  const GroupSide side = lower_side(group);
  if (!group.uniform || group.members.size() < 2 || side.ports.empty()) return;
  const int shortfall = most_downlinks(graph, group) - group.uplinks;
  std::vector<PortGap> gaps = gaps_among(side, ports_that_peers_use(graph, side, group, peer));
  bool certain = !gaps.empty();
  if (gaps.empty()) gaps = inner_gaps(graph, side);
  // So many gaps come from the layout of the ports, and not from missing switches.
  if (!certain && 2 * gaps.size() > side.ports.size()) return;
  if (gaps.empty() && side.ports.size() > 1 && shortfall * count_of(side.ports) == group.uplinks) {
    gaps = gap_at_an_end(graph, side, shortfall);
  }
  const int gap_ports = gaps.empty() ? 0 : count_of(gaps) * count_of(gaps[0].numbers);
  certain = certain || (shortfall > 0 && shortfall <= gap_ports);
  for (const PortGap& gap : gaps) {
    MissingSwitch missing = switch_behind(graph, gap, group.tier + 1);
    if (certain || !missing.name.empty()) found.missing_switches.push_back(std::move(missing));
  }
}

/// The gap whose inferred name is the leaf's, or else the one next to the unit's other leaves.
std::vector<PortGap>::iterator gap_of_leaf(const FabricGraph& graph, std::vector<PortGap>& gaps,
                                           const RailUnit& unit, const std::string& name) {
  const auto by_name = std::ranges::find_if(gaps, [&](const PortGap& gap) {
    return !name.empty() && switch_behind(graph, gap, 1).name == name;
  });
  if (by_name != gaps.end()) return by_name;
  return std::ranges::find_if(gaps, [&](const PortGap& gap) {
    return std::ranges::any_of(unit.rails, [&](const UnitRail& rail) {
      const auto ports = gap.side->ports.find(rail.leaf);
      return ports != gap.side->ports.end() &&
             std::abs(ports->second[0] - gap.numbers[0]) <= count_of(gap.numbers);
    });
  });
}

void find_missing_rails(const FabricTopology& topology, const RailUnit& unit,
                        std::vector<PortGap>& gaps, Deviations& found) {
  const std::map<int, std::string> names = leaf_names_of(topology.graph, unit);
  for (int r = 0; r < count_of(unit.rails); ++r) {
    if (unit.rails[r].leaf >= 0) continue;
    MissingSwitch missing{.name = name_in_series(names, r).value_or("")};
    const auto gap = gap_of_leaf(topology.graph, gaps, unit, missing.name);
    if (gap != gaps.end()) {
      missing.ports = switch_behind(topology.graph, *gap, 1).ports;
      gaps.erase(gap);
    }
    missing.adapter =
        adapter_name_on(topology.graph, topology.hosts[unit.hosts[0]], unit.rails[r].label);
    // With no label and no gap, the missing rail may be the first or the last, so it has no name.
    if (missing.adapter.empty() && missing.ports.empty() && r + 1 == count_of(unit.rails)) {
      missing.name.clear();
      missing.certain = r > 3;
    }
    for (const int h : unit.hosts) missing.hosts.push_back(topology.hosts[h].name);
    found.missing_switches.push_back(std::move(missing));
  }
}

void find_missing_leaves(const FabricTopology& topology, const std::vector<SwitchGroup>& groups,
                         Deviations& found) {
  std::vector<GroupSide> sides;
  for (const SwitchGroup& group : groups) {
    if (group.tier == 1 && group.uniform) sides.push_back(upper_side(topology.graph, group));
  }
  std::vector<PortGap> gaps;
  for (const GroupSide& side : sides) {
    for (PortGap& gap : inner_gaps(topology.graph, side)) gaps.push_back(std::move(gap));
  }
  for (const RailUnit& unit : topology.units) find_missing_rails(topology, unit, gaps, found);
  // Gaps for whole units are spare ports for expansion.
  if (topology.units.size() > 1 && gaps.size() % topology.units[0].rails.size() == 0) return;
  for (const PortGap& gap : gaps) {
    MissingSwitch missing = switch_behind(topology.graph, gap, 1);
    missing.certain = !missing.name.empty();
    if (missing.certain || (gap.side->switches.size() > 2 && gaps.size() == 1)) {
      found.missing_switches.push_back(std::move(missing));
    }
  }
}

}  // namespace

void find_missing_switches(const FabricTopology& topology, const std::vector<SwitchGroup>& groups,
                           Deviations& found) {
  find_missing_leaves(topology, groups, found);
  // For each tier, the group with the most uplinks among those that have several members.
  std::map<int, const SwitchGroup*> fullest;
  for (const SwitchGroup& group : groups) {
    const SwitchGroup*& best = fullest[group.tier];
    if (best == nullptr || (group.members.size() > 1 && group.uplinks > best->uplinks)) {
      best = &group;
    }
  }
  for (const SwitchGroup& group : groups) {
    find_missing_uppers(topology.graph, group, *fullest[group.tier], found);
  }
}

}  // namespace joulepod
