#include <algorithm>
#include <map>
#include <set>

#include "base/core/text.hpp"
#include "superpod/fabric/checks/findings.hpp"
#include "superpod/fabric/disjoint_sets.hpp"
#include "superpod/fabric/wording.hpp"

namespace joulepod {
namespace {

using MiscabledLinks = std::vector<MiscabledLink>;

/// This many swaps between the same two leaves are one mistake, such as two bundles exchanged.
constexpr std::size_t swaps_of_one_mistake = 4;

/// Groups each miscabled link with the one that is in its port.
std::vector<MiscabledLinks> miscabled_chains(const MiscabledLinks& cables) {
  const int count = count_of(cables);
  DisjointSets sets(count);
  std::map<Port, int> at_port;
  std::map<std::pair<int, int>, int> between_switches;
  for (int i = 0; i < count; ++i) {
    at_port[cables[i].actual] = i;
    between_switches[{cables[i].actual.device, cables[i].expected.device}] = i;
  }
  for (int i = 0; i < count; ++i) {
    const MiscabledLink& cable = cables[i];
    const auto reverse = between_switches.find({cable.expected.device, cable.actual.device});
    if (const auto other = at_port.find(cable.expected); other != at_port.end()) {
      sets.join(other->second, i);
    } else if (cable.expected.number == 0 && reverse != between_switches.end()) {
      sets.join(reverse->second, i);
    }
  }
  std::map<int, MiscabledLinks> chains;
  for (int i = 0; i < count; ++i) chains[sets.find(i)].push_back(cables[i]);
  std::vector<MiscabledLinks> list;
  list.reserve(chains.size());
  for (auto& [first, chain] : chains) list.push_back(std::move(chain));
  return list;
}

/// Whether the right devices are connected, so that only the port numbers are wrong.
bool joins_the_same_devices(const MiscabledLinks& cables) {
  std::multiset<std::pair<int, int>> actual;
  std::multiset<std::pair<int, int>> expected;
  for (const MiscabledLink& cable : cables) {
    actual.emplace(cable.anchor.device, cable.actual.device);
    expected.emplace(cable.anchor.device, cable.expected.device);
  }
  return actual == expected;
}

/// Merges the chains that have the same key, where there are at least `fewest` of them.
template <class KeyOf>
std::vector<MiscabledLinks> merged_by(std::vector<MiscabledLinks> chains, std::size_t fewest,
                                      const KeyOf& key_of) {
  std::map<std::set<std::string>, std::vector<MiscabledLinks>> groups;
  for (MiscabledLinks& chain : chains) groups[key_of(chain)].push_back(std::move(chain));
  std::vector<MiscabledLinks> merged;
  for (auto& [key, group] : groups) {
    const bool as_one = !key.empty() && group.size() >= fewest;
    for (std::size_t i = 0; i < group.size(); ++i) {
      if (i == 0 || !as_one) merged.emplace_back();
      merged.back().insert(merged.back().end(), group[i].begin(), group[i].end());
    }
  }
  return merged;
}

bool changes_rail(const FabricGraph& graph, const MiscabledLink& cable) {
  const Device& actual = graph.device(cable.actual.device);
  const Device& expected = graph.device(cable.expected.device);
  return !graph.device(cable.anchor.device).is_switch() && actual.rail != expected.rail &&
         actual.rail >= 0 && expected.rail >= 0;
}

FindingKind miscabling_kind(const FabricGraph& graph, const MiscabledLinks& cables,
                            bool displaces) {
  if (joins_the_same_devices(cables))
    return displaces ? FindingKind::port_swap : FindingKind::wrong_port;
  if (std::ranges::any_of(cables, [&](auto& cable) { return changes_rail(graph, cable); })) {
    return FindingKind::rail_swap;
  }
  return graph.device(cables[0].anchor.device).is_switch() ? FindingKind::uplink_swap
                                                           : FindingKind::wrong_leaf;
}

Finding miscabling_finding(const FabricGraph& graph, const MiscabledLinks& cables) {
  const MiscabledLink& first = cables[0];
  const auto occupant = graph.plug(first.expected);
  Finding finding{.kind = miscabling_kind(graph, cables, cables.size() > 1 || occupant),
                  .severity = joins_the_same_devices(cables) ? Severity::warning : Severity::error,
                  .count = count_of(cables)};
  std::vector<std::string> parts;
  for (const MiscabledLink& cable : cables) {
    add_link_places(finding, graph, cable.anchor, cable.actual);
    const bool same_switch = cable.actual.device == cable.expected.device;
    parts.push_back(fmt::format("{} leads to {} instead of {}", port_name(graph, cable.anchor),
                                port_name(graph, cable.actual),
                                same_switch ? fmt::format("port {}", cable.expected.number)
                                            : port_name(graph, cable.expected)));
  }
  const bool lone = cables.size() == 1;
  if (lone && occupant) parts[0] += ", which holds " + port_name(graph, occupant->peer);
  constexpr std::size_t listed = 4;
  if (parts.size() > listed) {
    parts[listed - 1] = fmt::format("{} more cables are out of place", parts.size() - listed + 1);
    parts.resize(listed);
  }
  finding.message = join(parts, "; ") + '.';
  const std::string from = port_name(graph, first.actual);
  if (lone) {
    const std::string to = port_name(graph, first.expected);
    finding.action = occupant ? fmt::format("Exchange the cables at {} and {}.", from, to)
                              : fmt::format("Move the cable from {} to {}.", from, to);
  } else if (cables.size() == 2 && cables[1].expected.device == first.actual.device &&
             (cables[1].expected == first.actual || cables[1].expected.number == 0)) {
    finding.action =
        fmt::format("Exchange the cables at {} and {}.", from, port_name(graph, cables[1].actual));
  } else {
    finding.action = "Move each of these cables to the port where it belongs.";
  }
  return finding;
}

}  // namespace

Findings miscabling_findings(const FabricGraph& graph, const std::vector<MiscabledLink>& cables) {
  // Two hosts in each other's places are swapped on every rail.
  const auto hosts_in = [&](const MiscabledLinks& chain) {
    std::set<std::string> hosts;
    for (const MiscabledLink& cable : chain) hosts.insert(graph.device(cable.anchor.device).host);
    const auto is_rail_swap = [&](const MiscabledLink& cable) {
      return changes_rail(graph, cable);
    };
    if (hosts.contains("") || std::ranges::any_of(chain, is_rail_swap)) hosts.clear();
    return hosts;
  };
  const auto switches_in = [&](const MiscabledLinks& chain) {
    std::set<std::string> switches;
    for (const MiscabledLink& cable : chain)
      switches.insert(graph.device(cable.actual.device).name);
    return switches.size() > 1 ? switches : std::set<std::string>{};
  };
  const std::vector<MiscabledLinks> by_hosts = merged_by(miscabled_chains(cables), 2, hosts_in);
  Findings findings;
  for (const MiscabledLinks& cause : merged_by(by_hosts, swaps_of_one_mistake, switches_in)) {
    findings.push_back(miscabling_finding(graph, cause));
  }
  return findings;
}

}  // namespace joulepod
