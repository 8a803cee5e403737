#include "superpod/fabric/outline.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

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
  std::ranges::stable_sort(switches, NaturalOrder{}, [&](int i) { return graph.device(i).name; });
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
    if (device.host.empty() || !by_name.contains(device.host)) {
      by_name[device.host] = hosts.size();
      hosts.push_back({device.host, {}});
    }
    hosts[by_name[device.host]].adapters.push_back(index);
  }
  for (OutlineHost& host : hosts)
    host.computes = !has_rails || std::ranges::any_of(host.adapters, on_rail);
  std::stable_sort(hosts.begin(), hosts.end(), [](const OutlineHost& a, const OutlineHost& b) {
    if (a.name.empty() || b.name.empty()) return !a.name.empty();  // Unnamed ones go last.
    return NaturalOrder{}(a.name, b.name);
  });
  return hosts;
}

/// `cell_of` is -1 for a device that is not a leaf.
void place_hosts(const FabricGraph& graph, const std::vector<int>& cell_of,
                 std::vector<OutlineCell>& cells) {
  for (OutlineHost& host : outline_hosts(graph)) {
    std::map<int, int> links;
    for (const int adapter : host.adapters) {
      for (const Plug& plug : graph.plugs(adapter)) {
        if (cell_of[plug.peer.device] >= 0) ++links[cell_of[plug.peer.device]];
      }
    }
    if (links.empty()) continue;
    const auto most = std::ranges::max_element(links, {}, [](const auto& v) { return v.second; });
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
    if (device.unit < 0 || !cell_of_unit.contains(device.unit)) {
      cell_of_unit[device.unit] = count_of(cells);
      cells.emplace_back();
    }
    cell_of[index] = cell_of_unit[device.unit];
    cells[cell_of[index]].leaves.push_back(index);
  }
  // Hosts on a higher switch get a cell of their own, with that switch as its leaf.
  for (const int index : switches) {
    if (cell_of[index] >= 0 || adapters_on(graph, index) == 0) continue;
    cell_of[index] = count_of(cells);
    cells.push_back({{index}, {}});
  }
  place_hosts(graph, cell_of, cells);
  for (OutlineCell& cell : cells) {
    std::ranges::stable_sort(cell.leaves, {}, [&](int leaf) { return graph.device(leaf).rail; });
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

}  // namespace joulepod
