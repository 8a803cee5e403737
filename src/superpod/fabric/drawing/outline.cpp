#include "superpod/fabric/drawing/outline.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "base/core/text.hpp"
#include "superpod/fabric/device_names.hpp"
#include "superpod/fabric/disjoint_sets.hpp"
#include "superpod/fabric/tiers.hpp"

namespace joulepod {
namespace {

void join_linked_switches(DisjointSets& sets, const FabricGraph& graph, int highest_tier) {
  const auto included = [&](Port port) {
    const Device& device = graph.device(port.device);
    return device.is_switch() && device.tier <= highest_tier;
  };
  for (const Link& link : graph.links()) {
    if (included(link.a) && included(link.b)) sets.join(link.a.device, link.b.device);
  }
}

std::vector<int> switches_by_name(const FabricGraph& graph) {
  std::vector<int> switches;
  for (int index = 0; index < graph.size(); ++index) {
    if (graph.device(index).is_switch()) switches.push_back(index);
  }
  std::stable_sort(switches.begin(), switches.end(), [&](int a, int b) {
    return NaturalOrder{}(graph.device(a).name, graph.device(b).name);
  });
  return switches;
}

std::vector<OutlineHost> outline_hosts(const FabricGraph& graph) {
  std::vector<OutlineHost> hosts;
  std::unordered_map<std::string_view, std::size_t> by_name;
  const auto on_rail = [&](int adapter) { return graph.device(adapter).rail >= 0; };
  bool has_rails = false;
  for (int index = 0; index < graph.size(); ++index) {
    const Device& device = graph.device(index);
    if (device.kind != DeviceKind::adapter) continue;
    has_rails |= on_rail(index);
    const std::size_t place = device.host.empty()
                                  ? hosts.size()
                                  : by_name.try_emplace(device.host, hosts.size()).first->second;
    if (place == hosts.size()) hosts.push_back({device.host, {}});
    hosts[place].adapters.push_back(index);
  }
  for (OutlineHost& host : hosts)
    host.computes = !has_rails || std::ranges::any_of(host.adapters, on_rail);
  std::stable_sort(hosts.begin(), hosts.end(), [](const OutlineHost& a, const OutlineHost& b) {
    return a.name.empty() || b.name.empty() ? b.name.empty() && !a.name.empty()
                                            : NaturalOrder{}(a.name, b.name);
  });
  return hosts;
}

/// `cell_of` gives -1 for a device that is no leaf.
void place_hosts(const FabricGraph& graph, const std::vector<int>& cell_of,
                 std::vector<OutlineCell>& cells) {
  for (OutlineHost& host : outline_hosts(graph)) {
    std::map<int, int> votes;
    for (const int adapter : host.adapters) {
      for (const Plug& plug : graph.plugs(adapter)) {
        if (cell_of[plug.peer.device] >= 0) ++votes[cell_of[plug.peer.device]];
      }
    }
    if (votes.empty()) continue;
    const auto most = std::ranges::max_element(votes, {}, [](const auto& v) { return v.second; });
    cells[most->first].hosts.push_back(std::move(host));
  }
}

std::vector<OutlineCell> outline_cells(const FabricGraph& graph, const std::vector<int>& switches) {
  std::vector<OutlineCell> cells;
  std::map<int, int> cell_of_unit;
  std::vector<int> cell_of(graph.size(), -1);
  for (const int index : switches) {
    const Device& device = graph.device(index);
    if (device.tier != 1) continue;
    const int next = static_cast<int>(cells.size());
    cell_of[index] =
        device.unit < 0 ? next : cell_of_unit.try_emplace(device.unit, next).first->second;
    if (cell_of[index] == next) cells.emplace_back();
    cells[cell_of[index]].leaves.push_back(index);
  }
  // Hosts on a higher switch get a cell of their own, with that switch as its leaf.
  for (const int index : switches) {
    if (cell_of[index] >= 0 || adapters_on(graph, index) == 0) continue;
    cell_of[index] = static_cast<int>(cells.size());
    cells.push_back({{index}, {}});
  }
  place_hosts(graph, cell_of, cells);
  for (OutlineCell& cell : cells) {
    std::stable_sort(cell.leaves.begin(), cell.leaves.end(),
                     [&](int a, int b) { return graph.device(a).rail < graph.device(b).rail; });
  }
  return cells;
}

}  // namespace

FabricOutline outline_of(const FabricGraph& graph) {
  const std::vector<int> switches = switches_by_name(graph);
  std::vector<OutlineCell> cells = outline_cells(graph, switches);
  DisjointSets groups(graph.size());
  join_linked_switches(groups, graph, 2);
  DisjointSets sections = groups;
  for (const OutlineCell& cell : cells) {
    for (const int leaf : cell.leaves) sections.join(cell.leaves.front(), leaf);
  }
  DisjointSets islands = sections;
  join_linked_switches(islands, graph, graph.size());

  FabricOutline outline;
  std::map<int, std::size_t> section_of;
  for (OutlineCell& cell : cells) {
    const int leaf = cell.leaves.front();
    const auto [at, is_new] = section_of.try_emplace(sections.find(leaf), outline.sections.size());
    if (is_new) outline.sections.push_back({.island = islands.find(leaf)});
    outline.sections[at->second].cells.push_back(std::move(cell));
  }
  std::map<int, std::size_t> group_of;
  for (const int index : switches) {
    if (graph.device(index).tier == 1) continue;
    const auto section = section_of.find(sections.find(index));
    if (graph.device(index).tier != 2 || section == section_of.end()) {
      outline.cores.push_back(index);
      continue;
    }
    auto& spine_groups = outline.sections[section->second].spine_groups;
    const auto [at, is_new] = group_of.try_emplace(groups.find(index), spine_groups.size());
    if (is_new) spine_groups.emplace_back();
    spine_groups[at->second].push_back(index);
  }
  return outline;
}

bool is_host_name(std::string_view name) {
  const auto starts_one = [](char c) { return is_letter(c) || is_digit(c); };
  return !name.empty() && starts_one(name.front()) && std::ranges::all_of(name, [&](char c) {
    return starts_one(c) || c == '-' || c == '_' || c == '.';
  });
}

Result<std::vector<std::string>> distinct_host_names(std::vector<std::string> names) {
  std::set<std::string_view> seen;
  for (const std::string& name : names) {
    if (!is_host_name(name))
      return bad_input("{} is no usable name; use letters, digits, dots and dashes", quote(name));
    if (!seen.insert(name).second) return bad_input("{} is named twice; name it once", quote(name));
  }
  return names;
}

}  // namespace joulepod
