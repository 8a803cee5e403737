#include "superpod/fabric/checks/rails.hpp"

#include <algorithm>
#include <set>

#include "superpod/fabric/device_names.hpp"
#include "superpod/fabric/histogram.hpp"

namespace joulepod {
namespace {

/// The share of the adapters that must sit on their rail's leaf for a fabric to count as rails.
constexpr double least_share_on_rail = 0.7;

using HostsByLeaf = std::map<int, std::vector<int>>;

std::set<int> leaves_of(const FabricGraph& graph, const FabricHost& host) {
  std::set<int> leaves;
  for (const HostLink& link : host.links) {
    if (graph.device(link.at_switch.device).tier == 1) leaves.insert(link.at_switch.device);
  }
  return leaves;
}

/// Leaves are grouped if they share half of their hosts, so one wrong cable cannot join two units.
std::vector<std::vector<int>> leaves_sharing_hosts(const FabricGraph& graph,
                                                   const std::vector<FabricHost>& hosts,
                                                   int fewest_rails) {
  std::vector<std::set<int>> leaves(hosts.size());
  HostsByLeaf served;
  for (int h = 0; h < count_of(hosts); ++h) {
    leaves[h] = leaves_of(graph, hosts[h]);
    if (count_of(leaves[h]) < fewest_rails) continue;
    for (const int leaf : leaves[h]) served[leaf].push_back(h);
  }
  std::vector<std::vector<int>> groups;
  std::set<int> taken;
  for (const auto& [seed, own] : served) {
    if (taken.contains(seed)) continue;
    Histogram<int> shared;
    for (const int h : own) {
      for (const int leaf : leaves[h]) shared.add(leaf);
    }
    std::vector<int> group;
    for (const auto& [leaf, count] : shared.counts()) {
      const int larger = std::max(count_of(own), count_of(served.at(leaf)));
      if (!taken.contains(leaf) && 2 * count >= larger) group.push_back(leaf);
    }
    if (count_of(group) < fewest_rails) continue;
    taken.insert(group.begin(), group.end());
    groups.push_back(std::move(group));
  }
  return groups;
}

/// Gives each host to the unit that has most of its links.
void gather_unit_hosts(std::vector<RailUnit>& units, const std::vector<FabricHost>& hosts) {
  std::map<int, int> unit_of_leaf;
  for (int u = 0; u < count_of(units); ++u) {
    for (const UnitRail& rail : units[u].rails) unit_of_leaf[rail.leaf] = u;
  }
  for (int h = 0; h < count_of(hosts); ++h) {
    Histogram<int> usage;
    for (const HostLink& link : hosts[h].links) {
      const auto found = unit_of_leaf.find(link.at_switch.device);
      if (found != unit_of_leaf.end()) usage.add(found->second);
    }
    if (usage.total() > 0) units[usage.mode()].hosts.push_back(h);
  }
}

/// A compute host has links to most rails, or is named like those that have.
void keep_compute_hosts(RailUnit& unit, const std::vector<FabricHost>& hosts, int rails) {
  const auto on_most_rails = [&](int h) { return 2 * count_of(hosts[h].links) > rails; };
  std::set<std::string> patterns;
  for (const int h : unit.hosts) {
    if (on_most_rails(h)) patterns.insert(name_pattern(hosts[h].name));
  }
  std::erase_if(unit.hosts, [&](int h) { return !patterns.contains(name_pattern(hosts[h].name)); });
}

/// Gives each leaf the most common label of its adapters, and sorts the leaves by label. Returns
/// false if one gets no label.
bool label_rails(RailUnit& unit, const std::vector<FabricHost>& hosts) {
  // Hosts may name their adapters in several ways; only those with the most common set count.
  Histogram<std::vector<std::string_view>> sets;
  for (const int h : unit.hosts) {
    if (hosts[h].links.size() >= unit.rails.size()) sets.add(hosts[h].labels());
  }
  const std::vector<std::string_view> usual = sets.mode();
  std::map<int, Histogram<std::string_view>> usage;
  for (const int h : unit.hosts) {
    if (!usual.empty() && !std::ranges::includes(usual, hosts[h].labels(), NaturalOrder{}))
      continue;
    for (const HostLink& link : hosts[h].links) usage[link.at_switch.device].add(link.label);
  }
  std::set<std::string> given;
  for (UnitRail& rail : unit.rails) {
    // Where two labels tie, as with two hosts of which one is swapped, each gets one leaf.
    int best = 0;
    for (const auto& [label, count] : usage[rail.leaf].counts()) {
      if (count <= best || given.contains(std::string(label))) continue;
      best = count;
      rail.label = label;
    }
    if (best == 0) return false;
    given.insert(rail.label);
  }
  std::ranges::sort(unit.rails, NaturalOrder{}, &UnitRail::label);
  return true;
}

bool follows_rails(const RailUnit& unit, const std::vector<FabricHost>& hosts) {
  int links = 0;
  int on_rail = 0;
  for (const int h : unit.hosts) {
    const std::vector<int> rails = rails_of_links(unit, hosts[h]);
    for (std::size_t i = 0; i < rails.size(); ++i) {
      ++links;
      if (rails[i] >= 0 && unit.rails[rails[i]].leaf == hosts[h].links[i].at_switch.device) {
        ++on_rail;
      }
    }
  }
  return links > 0 && on_rail >= least_share_on_rail * links;
}

void mark_rails(FabricGraph& graph, const RailUnit& unit, int index,
                const std::vector<FabricHost>& hosts) {
  const auto mark = [&](int device, int rail) {
    graph.device(device).rail = rail;
    graph.device(device).unit = index;
  };
  for (int r = 0; r < count_of(unit.rails); ++r) {
    if (unit.rails[r].leaf < 0) continue;
    mark(unit.rails[r].leaf, r);
    for (const Plug& plug : graph.plugs(unit.rails[r].leaf)) {
      if (is_unnamed_adapter(graph.device(plug.peer.device))) mark(plug.peer.device, r);
    }
  }
  for (const int h : unit.hosts) {
    const std::vector<int> rails = rails_of_links(unit, hosts[h]);
    for (std::size_t i = 0; i < rails.size(); ++i) mark(hosts[h].links[i].adapter.device, rails[i]);
  }
}

}  // namespace

std::vector<int> rails_of_links(const RailUnit& unit, const FabricHost& host) {
  std::vector<int> rails;
  for (const HostLink& link : host.links) {
    const auto found = std::ranges::find(unit.rails, link.label, &UnitRail::label);
    rails.push_back(found == unit.rails.end() ? -1 : static_cast<int>(found - unit.rails.begin()));
  }
  const auto unknown = std::ranges::count(rails, -1);
  if (unknown == 0 || count_of(rails) - unknown == count_of(unit.rails)) return rails;
  // The host names its adapters differently, so match them by order if they are all present.
  std::vector<int> present;
  for (int r = 0; r < count_of(unit.rails); ++r) {
    if (unit.rails[r].leaf >= 0) present.push_back(r);
  }
  return present.size() == rails.size() ? present : std::vector<int>(rails.size(), -1);
}

std::vector<RailUnit> find_rail_units(FabricGraph& graph, const std::vector<FabricHost>& hosts,
                                      int fewest_rails) {
  std::vector<RailUnit> units;
  for (const std::vector<int>& leaves : leaves_sharing_hosts(graph, hosts, fewest_rails)) {
    RailUnit& unit = units.emplace_back();
    for (const int leaf : leaves) unit.rails.push_back({leaf, ""});
  }
  gather_unit_hosts(units, hosts);
  for (RailUnit& unit : units) {
    keep_compute_hosts(unit, hosts, count_of(unit.rails));
    if (!label_rails(unit, hosts) || !follows_rails(unit, hosts)) unit.hosts.clear();
  }
  std::erase_if(units, [](const RailUnit& unit) { return unit.hosts.empty(); });

  // A few storage servers with many adapters do not make a fabric of rails.
  std::size_t links_in_units = 0;
  std::size_t links = 0;
  for (const FabricHost& host : hosts) links += host.links.size();
  for (const RailUnit& unit : units) {
    for (const int h : unit.hosts) links_in_units += hosts[h].links.size();
  }
  if (2 * links_in_units <= links) return {};

  std::ranges::sort(units, {}, [](const RailUnit& unit) { return unit.hosts.front(); });
  complete_rails(graph, units, hosts);
  for (RailUnit& unit : units) keep_compute_hosts(unit, hosts, count_of(unit.rails));
  std::erase_if(units, [](const RailUnit& unit) { return unit.hosts.empty(); });
  for (int u = 0; u < count_of(units); ++u) mark_rails(graph, units[u], u, hosts);
  return units;
}

}  // namespace joulepod
