#include "superpod/fabric/checks/disorder.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "superpod/fabric/device_names.hpp"
#include "superpod/fabric/histogram.hpp"
#include "superpod/fabric/tiers.hpp"
#include "superpod/fabric/wording.hpp"

namespace joulepod {
namespace {

/// With fewer devices, or fewer cables on each, chance cannot be told from a design.
constexpr int fewest_disordered_devices = 3;
constexpr int fewest_judged_host_links = 3;
constexpr int fewest_judged_switch_links = 4;

/// Adds those of the devices that are not orderly, if they are most of them.
template <class IsOrderly>
void add_if_mostly_disordered(std::vector<int> devices, const IsOrderly& is_orderly,
                              std::vector<int>& disordered) {
  const int judged = count_of(devices);
  std::erase_if(devices, is_orderly);
  if (count_of(devices) < fewest_disordered_devices || 2 * count_of(devices) <= judged) return;
  disordered.insert(disordered.end(), devices.begin(), devices.end());
}

/// In the order of its adapters.
std::vector<int> switches_of_adapters(const FabricHost& host) {
  std::vector<int> switches;
  switches.reserve(host.links.size());
  for (const HostLink& link : host.links) switches.push_back(link.at_switch.device);
  return switches;
}

/// The hosts with about as many adapters as the fabric's main kind, and in no unit of rails.
std::vector<int> large_hosts_outside_units(const FabricTopology& topology) {
  Histogram<int> sizes;
  for (const FabricHost& host : topology.hosts)
    sizes.add(count_of(host.links), count_of(host.links));
  const int usual = sizes.mode();
  if (usual < fewest_judged_host_links) return {};
  std::set<int> in_units;
  for (const RailUnit& unit : topology.units) in_units.insert(unit.hosts.begin(), unit.hosts.end());
  std::vector<int> hosts;
  for (int h = 0; h < count_of(topology.hosts); ++h) {
    if (!in_units.contains(h) && 2 * count_of(topology.hosts[h].links) > usual) hosts.push_back(h);
  }
  return hosts;
}

/// A host is orderly if another is cabled like it, or if its adapters fill one switch and perhaps
/// go on to a second.
std::vector<int> disordered_hosts(const FabricTopology& topology) {
  Histogram<std::vector<int>> ways;
  for (const FabricHost& host : topology.hosts) ways.add(switches_of_adapters(host));
  const auto is_orderly = [&](int h) {
    std::vector<int> switches = switches_of_adapters(topology.hosts[h]);
    if (ways.of(switches) > 1) return true;
    return std::unique(switches.begin(), switches.end()) - switches.begin() <= 2;
  };
  std::vector<int> disordered;
  add_if_mostly_disordered(large_hosts_outside_units(topology), is_orderly, disordered);
  return disordered;
}

/// Whether most cables between switches stay within a tier, as in a mesh or a torus.
bool is_flat_network(const FabricGraph& graph) {
  int within_less_between = 0;
  for (const Link& link : graph.links()) {
    const Device& a = graph.device(link.a.device);
    const Device& b = graph.device(link.b.device);
    if (a.is_switch() && b.is_switch() && link.a.device != link.b.device)
      within_less_between += a.tier == b.tier ? 1 : -1;
  }
  return within_less_between > 0;
}

/// For each device, its cables by the switch that they lead to. In a tree only uplinks count.
std::vector<Histogram<int>> trunks_by_device(const FabricGraph& graph, bool flat) {
  std::vector<Histogram<int>> trunks(graph.size());
  for (int i = 0; i < graph.size(); ++i) {
    if (!graph.device(i).is_switch()) continue;
    for (const Plug& plug : graph.plugs(i)) {
      const bool to_another = graph.device(plug.peer.device).is_switch() && plug.peer.device != i;
      if (to_another && (flat || leads_up(graph, i, plug))) trunks[i].add(plug.peer.device);
    }
  }
  return trunks;
}

std::vector<int> trunk_widths(const Histogram<int>& trunks) {
  std::vector<int> widths;
  widths.reserve(trunks.counts().size());
  for (const auto& [peer, cables] : trunks.counts()) widths.push_back(cables);
  std::ranges::sort(widths);
  return widths;
}

/// In a tree, a switch's peers are those that reach three quarters of its upper switches. It is
/// orderly if half of them have the same uplinks, or if it gives no upper switch more than an even
/// share of its own.
bool has_orderly_uplinks(const FabricGraph& graph, const std::vector<Histogram<int>>& trunks,
                         int device) {
  const Histogram<int>& own = trunks[device];
  Histogram<int> shared;
  for (const auto& [upper, cables] : own.counts()) {
    for (const int other : neighbour_switches(graph, upper)) {
      if (other != device && trunks[other].of(upper) > 0) shared.add(other);
    }
  }
  // A switch that has its upper switches to itself has nothing to differ from.
  if (shared.total() == 0) return true;
  int peers = 0;
  int twins = 0;
  std::map<int, int> uppers = own.counts();
  for (const auto& [other, common] : shared.counts()) {
    if (4 * common < 3 * count_of(own.counts())) continue;
    const std::map<int, int>& theirs = trunks[other].counts();
    ++peers;
    twins += theirs == own.counts() ? 1 : 0;
    uppers.insert(theirs.begin(), theirs.end());
  }
  const int even_share = (own.total() + count_of(uppers) - 1) / count_of(uppers);
  return peers > 0 && (2 * twins >= peers || own.of(own.mode()) <= even_share);
}

std::vector<int> disordered_switches(const FabricGraph& graph) {
  const bool flat = is_flat_network(graph);
  const std::vector<Histogram<int>> trunks = trunks_by_device(graph, flat);
  std::map<int, std::vector<int>> tiers;
  Histogram<std::vector<int>> shapes;
  for (int i = 0; i < graph.size(); ++i) {
    if (trunks[i].total() < fewest_judged_switch_links) continue;
    tiers[flat ? 1 : graph.device(i).tier].push_back(i);
    shapes.add(trunk_widths(trunks[i]));
  }
  const auto is_orderly = [&](int device) {
    if (!flat) return has_orderly_uplinks(graph, trunks, device);
    // A mesh has a few shapes of switch, such as those inside it and those on its edges.
    const int alike = shapes.of(trunk_widths(trunks[device]));
    return alike > 1 && 4 * alike > shapes.total();
  };
  std::vector<int> disordered;
  for (const auto& [tier, switches] : tiers)
    add_if_mostly_disordered(switches, is_orderly, disordered);
  return disordered;
}

std::string names_in_order(std::vector<std::string> names) {
  std::ranges::sort(names, NaturalOrder{});
  return short_list(names, 2);
}

}  // namespace

CablingDisorder find_disorder(const FabricTopology& topology, FabricUse use) {
  CablingDisorder disorder{.hosts = {}, .switches = disordered_switches(topology.graph)};
  if (use != FabricUse::storage) disorder.hosts = disordered_hosts(topology);
  return disorder;
}

Findings disorder_findings(const FabricTopology& topology, const CablingDisorder& disorder) {
  if (disorder.hosts.empty() && disorder.switches.empty()) return {};
  Finding finding{.kind = FindingKind::no_pattern,
                  .message = "The cabling has no pattern, so single faults cannot be found in it.",
                  .action =
                      "Check it against its cable list or its design, which shows where each "
                      "cable belongs.",
                  .count = count_of(disorder.hosts) + count_of(disorder.switches)};
  std::vector<std::string> hosts;
  for (const int h : disorder.hosts) {
    hosts.push_back(topology.hosts[h].name);
    finding.places.push_back({.host = topology.hosts[h].name});
  }
  if (!hosts.empty()) {
    finding.message += fmt::format(" Each of {} spreads its adapters in a way of its own.",
                                   names_in_order(std::move(hosts)));
  }
  std::vector<std::string> switches;
  for (const int device : disorder.switches) {
    switches.push_back(topology.graph.device(device).name);
    add_place(finding, topology.graph, {device, 0});
  }
  if (!switches.empty()) {
    finding.message += fmt::format(" Each of {} spreads its cables to other switches irregularly.",
                                   names_in_order(std::move(switches)));
  }
  return {finding};
}

}  // namespace joulepod
