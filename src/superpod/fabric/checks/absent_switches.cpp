#include "superpod/fabric/checks/absent_switches.hpp"

#include <algorithm>
#include <set>

#include "superpod/fabric/device_names.hpp"
#include "superpod/fabric/tiers.hpp"
#include "superpod/fabric/votes.hpp"

namespace joulepod {
namespace {

/// One side of a bundle: switches whose ports lead, in one order, to the switches of the other.
struct BundleSide {
  std::vector<int> switches;
  /// For each switch of the other side, the port numbers that lead to it.
  std::map<int, std::vector<int>> ports;
};

/// The port numbers of one absent switch.
struct PortGap {
  const BundleSide* side = nullptr;
  std::vector<int> numbers;
};

BundleSide lower_side(const Bundle& bundle) {
  BundleSide side{bundle.members, {}};
  for (const auto& [port, upper] : bundle.upper_at_port) side.ports[upper].push_back(port);
  return side;
}

BundleSide upper_side(const FabricGraph& graph, const Bundle& bundle) {
  BundleSide side;
  for (const auto& [upper, count] : bundle.cables) side.switches.push_back(upper);
  std::map<int, Votes<int>> votes;
  for (const int member : bundle.members) {
    for (const Plug& plug : graph.plugs(member)) {
      if (leads_up(graph, member, plug)) votes[plug.peer.number].add(member);
    }
  }
  for (const auto& [port, members] : votes) side.ports[members.winner()].push_back(port);
  return side;
}

std::set<int> used_ports(const BundleSide& side) {
  std::set<int> used;
  for (const auto& [other, ports] : side.ports) used.insert(ports.begin(), ports.end());
  return used;
}

bool free_on_all(const FabricGraph& graph, const BundleSide& side, int port) {
  return std::ranges::none_of(side.switches, [&](int device) {
    return graph.plug({device, port}).has_value();
  });
}

std::set<int> free_ports_between(const FabricGraph& graph, const BundleSide& side, int first,
                                 int last) {
  std::set<int> ports;
  for (int port = first; port <= last; ++port) {
    if (free_on_all(graph, side, port)) ports.insert(port);
  }
  return ports;
}

/// Cuts free ports into sets spaced as those of a present switch are. None if they do not fit.
std::vector<PortGap> gaps_among(const BundleSide& side, std::set<int> ports) {
  Votes<std::vector<int>> spacings;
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
      // Ports that interleave put the last switch's second port past the last one in use.
      if (ports.erase(port) == 0 && port < *used_ports(side).rbegin()) return {};
      gap.numbers.push_back(port);
    }
  }
  return gaps;
}

std::vector<PortGap> inner_gaps(const FabricGraph& graph, const BundleSide& side) {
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

int most_downlinks(const FabricGraph& graph, const Bundle& bundle) {
  Votes<int> counts;
  for (const int member : bundle.members) {
    counts.add(static_cast<int>(std::ranges::count_if(graph.plugs(member), [&](const Plug& plug) {
      const Device& peer = graph.device(plug.peer.device);
      return peer.kind != DeviceKind::aggregation_node && peer.tier < bundle.tier;
    })));
  }
  return counts.greatest_with(0.25);
}

/// Ports that the fullest bundle of the tier uses for uplinks, and this one leaves free.
std::set<int> ports_that_peers_use(const FabricGraph& graph, const BundleSide& side,
                                   const Bundle& bundle, const Bundle& peer) {
  std::set<int> ports;
  for (const auto& [port, upper] : peer.upper_at_port) {
    if (free_on_all(graph, side, port)) ports.insert(port);
  }
  const bool explains =
      bundle.uplinks + count_of(ports) == peer.uplinks && count_of(ports) <= bundle.uplinks;
  return explains ? ports : std::set<int>{};
}

/// Room for one switch before the first or after the last. Numbering starts at 1, so where both
/// ends are free, the names tell which.
std::vector<PortGap> gap_at_an_end(const FabricGraph& graph, const BundleSide& side, int width) {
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

void find_absent_uppers(const FabricGraph& graph, const Bundle& bundle, const Bundle& peer,
                        Deviations& found) {
  const BundleSide side = lower_side(bundle);
  if (!bundle.even || bundle.members.size() < 2 || side.ports.empty()) return;
  const int shortfall = most_downlinks(graph, bundle) - bundle.uplinks;
  std::vector<PortGap> gaps = gaps_among(side, ports_that_peers_use(graph, side, bundle, peer));
  bool certain = !gaps.empty();
  if (gaps.empty()) gaps = inner_gaps(graph, side);
  // More free ports than that are how the switch is laid out.
  if (!certain && 2 * gaps.size() > side.ports.size()) return;
  if (gaps.empty() && side.ports.size() > 1 && shortfall * count_of(side.ports) == bundle.uplinks) {
    gaps = gap_at_an_end(graph, side, shortfall);
  }
  const int gap_ports = gaps.empty() ? 0 : count_of(gaps) * count_of(gaps[0].numbers);
  certain = certain || (shortfall > 0 && shortfall <= gap_ports);
  for (const PortGap& gap : gaps) {
    MissingSwitch missing = switch_behind(graph, gap, bundle.tier + 1);
    if (certain || !missing.name.empty()) found.missing_switches.push_back(std::move(missing));
  }
}

/// The gap that lies beside the ports of the unit's other leaves, or is named as the leaf is.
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

void find_absent_rails(const Survey& survey, const RailUnit& unit, std::vector<PortGap>& gaps,
                       Deviations& found) {
  const std::map<int, std::string> names = leaf_names_of(survey.graph, unit);
  for (int r = 0; r < count_of(unit.rails); ++r) {
    if (unit.rails[r].leaf >= 0) continue;
    MissingSwitch missing{.name = name_in_series(names, r).value_or("")};
    const auto gap = gap_of_leaf(survey.graph, gaps, unit, missing.name);
    if (gap != gaps.end()) {
      missing.ports = switch_behind(survey.graph, *gap, 1).ports;
      gaps.erase(gap);
    }
    missing.adapter =
        adapter_name_on(survey.graph, survey.hosts[unit.hosts[0]], unit.rails[r].label);
    // With no label and no gap, the number of rails is the only sign, and that may be either end.
    if (missing.adapter.empty() && missing.ports.empty() && r + 1 == count_of(unit.rails)) {
      missing.name.clear();
      missing.certain = r > 3;
    }
    for (const int h : unit.hosts) missing.hosts.push_back(survey.hosts[h].name);
    found.missing_switches.push_back(std::move(missing));
  }
}

void find_absent_leaves(const Survey& survey, const std::vector<Bundle>& bundles,
                        Deviations& found) {
  std::vector<BundleSide> sides;
  for (const Bundle& bundle : bundles) {
    if (bundle.tier == 1 && bundle.even) sides.push_back(upper_side(survey.graph, bundle));
  }
  std::vector<PortGap> gaps;
  for (const BundleSide& side : sides) {
    for (PortGap& gap : inner_gaps(survey.graph, side)) gaps.push_back(std::move(gap));
  }
  for (const RailUnit& unit : survey.units) find_absent_rails(survey, unit, gaps, found);
  // Room for whole units is room to grow.
  if (survey.units.size() > 1 && gaps.size() % survey.units[0].rails.size() == 0) return;
  for (const PortGap& gap : gaps) {
    MissingSwitch missing = switch_behind(survey.graph, gap, 1);
    missing.certain = !missing.name.empty();
    if (missing.certain || (gap.side->switches.size() > 2 && gaps.size() == 1)) {
      found.missing_switches.push_back(std::move(missing));
    }
  }
}

}  // namespace

void find_absent_switches(const Survey& survey, const std::vector<Bundle>& bundles,
                          Deviations& found) {
  find_absent_leaves(survey, bundles, found);
  // Of each tier, the bundle with the most uplinks among those of several members.
  std::map<int, const Bundle*> fullest;
  for (const Bundle& bundle : bundles) {
    const Bundle*& best = fullest[bundle.tier];
    if (best == nullptr || (bundle.members.size() > 1 && bundle.uplinks > best->uplinks)) {
      best = &bundle;
    }
  }
  for (const Bundle& bundle : bundles) {
    find_absent_uppers(survey.graph, bundle, *fullest[bundle.tier], found);
  }
}

}  // namespace joulepod
