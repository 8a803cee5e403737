#include <algorithm>
#include <map>
#include <set>

#include "base/core/text.hpp"
#include "superpod/fabric/checks/cabling_findings.hpp"
#include "superpod/fabric/disjoint_sets.hpp"
#include "superpod/fabric/votes.hpp"
#include "superpod/fabric/wording.hpp"

namespace joulepod {
namespace {

using Strays = std::vector<StrayCable>;

/// This many swaps between the same two leaves are one mistake, such as two bundles exchanged.
constexpr std::size_t swaps_of_one_mistake = 4;

/// Joins each stray cable with the one that sits in its place.
std::vector<Strays> stray_chains(const Strays& strays) {
  const int count = count_of(strays);
  DisjointSets sets(count);
  std::map<Port, int> at_port;
  std::map<std::pair<int, int>, int> between_switches;
  for (int i = 0; i < count; ++i) {
    at_port[strays[i].actual] = i;
    between_switches[{strays[i].actual.device, strays[i].expected.device}] = i;
  }
  for (int i = 0; i < count; ++i) {
    const StrayCable& stray = strays[i];
    const auto reverse = between_switches.find({stray.expected.device, stray.actual.device});
    if (const auto other = at_port.find(stray.expected); other != at_port.end()) {
      sets.join(other->second, i);
    } else if (stray.expected.number == 0 && reverse != between_switches.end()) {
      sets.join(reverse->second, i);
    }
  }
  std::map<int, Strays> chains;
  for (int i = 0; i < count; ++i) chains[sets.find(i)].push_back(strays[i]);
  std::vector<Strays> list;
  list.reserve(chains.size());
  for (auto& [first, chain] : chains) list.push_back(std::move(chain));
  return list;
}

/// The same devices are joined as should be, so only the port numbers are wrong.
bool joins_the_same_devices(const Strays& strays) {
  std::multiset<std::pair<int, int>> actual;
  std::multiset<std::pair<int, int>> expected;
  for (const StrayCable& stray : strays) {
    actual.emplace(stray.anchor.device, stray.actual.device);
    expected.emplace(stray.anchor.device, stray.expected.device);
  }
  return actual == expected;
}

/// Merges the chains that have the same key, where there are at least `fewest` of them.
template <class KeyOf>
std::vector<Strays> merged_by(std::vector<Strays> chains, std::size_t fewest, const KeyOf& key_of) {
  std::map<std::set<std::string>, std::vector<Strays>> groups;
  for (Strays& chain : chains) groups[key_of(chain)].push_back(std::move(chain));
  std::vector<Strays> merged;
  for (auto& [key, group] : groups) {
    const bool as_one = !key.empty() && group.size() >= fewest;
    for (std::size_t i = 0; i < group.size(); ++i) {
      if (i == 0 || !as_one) merged.emplace_back();
      merged.back().insert(merged.back().end(), group[i].begin(), group[i].end());
    }
  }
  return merged;
}

bool changes_rail(const FabricGraph& graph, const StrayCable& stray) {
  const Device& actual = graph.device(stray.actual.device);
  const Device& expected = graph.device(stray.expected.device);
  return !graph.device(stray.anchor.device).is_switch() && actual.rail != expected.rail &&
         actual.rail >= 0 && expected.rail >= 0;
}

std::string stray_kind(const FabricGraph& graph, const Strays& strays, bool displaces) {
  if (joins_the_same_devices(strays)) return displaces ? "port_swap" : "wrong_port";
  if (std::ranges::any_of(strays, [&](auto& stray) { return changes_rail(graph, stray); })) {
    return "rail_swap";
  }
  return graph.device(strays[0].anchor.device).is_switch() ? "uplink_swap" : "wrong_leaf";
}

Finding stray_finding(const FabricGraph& graph, const Strays& strays) {
  const StrayCable& first = strays[0];
  const auto occupant = graph.plug(first.expected);
  Finding finding{.kind = stray_kind(graph, strays, strays.size() > 1 || occupant),
                  .severity = joins_the_same_devices(strays) ? Severity::warning : Severity::error,
                  .count = count_of(strays)};
  std::vector<std::string> parts;
  for (const StrayCable& stray : strays) {
    add_link_places(finding, graph, stray.anchor, stray.actual);
    const bool same_switch = stray.actual.device == stray.expected.device;
    parts.push_back(fmt::format("{} leads to {} instead of {}", end_text(graph, stray.anchor),
                                end_text(graph, stray.actual),
                                same_switch ? fmt::format("port {}", stray.expected.number)
                                            : end_text(graph, stray.expected)));
  }
  const bool lone = strays.size() == 1;
  if (lone && occupant) parts[0] += ", which holds " + end_text(graph, occupant->peer);
  constexpr std::size_t listed = 4;
  if (parts.size() > listed) {
    parts[listed - 1] = fmt::format("{} more cables are out of place", parts.size() - listed + 1);
    parts.resize(listed);
  }
  finding.message = join(parts, "; ") + '.';
  const std::string from = end_text(graph, first.actual);
  if (lone) {
    finding.action = fmt::format(fmt::runtime(occupant ? "Exchange the cables at {} and {}."
                                                       : "Move the cable from {} to {}."),
                                 from, end_text(graph, first.expected));
  } else if (strays.size() == 2 && strays[1].expected.device == first.actual.device &&
             (strays[1].expected == first.actual || strays[1].expected.number == 0)) {
    finding.action =
        fmt::format("Exchange the cables at {} and {}.", from, end_text(graph, strays[1].actual));
  } else {
    finding.action = "Move each of these cables to the port where it belongs.";
  }
  return finding;
}

}  // namespace

Findings stray_findings(const FabricGraph& graph, const std::vector<StrayCable>& strays) {
  // Two hosts in each other's places are swapped on every rail.
  const auto hosts_in = [&](const Strays& chain) {
    std::set<std::string> hosts;
    for (const StrayCable& stray : chain) hosts.insert(graph.device(stray.anchor.device).host);
    if (hosts.contains("") || std::ranges::any_of(chain, [&](const StrayCable& stray) {
          return changes_rail(graph, stray);
        })) {
      hosts.clear();
    }
    return hosts;
  };
  const auto switches_in = [&](const Strays& chain) {
    std::set<std::string> switches;
    for (const StrayCable& stray : chain) switches.insert(graph.device(stray.actual.device).name);
    return switches.size() > 1 ? switches : std::set<std::string>{};
  };
  Findings findings;
  for (const Strays& cause :
       merged_by(merged_by(stray_chains(strays), 2, hosts_in), swaps_of_one_mistake, switches_in)) {
    findings.push_back(stray_finding(graph, cause));
  }
  return findings;
}

}  // namespace joulepod
