#include "superpod/fabric/exports/topology_conf.hpp"

#include <algorithm>
#include <map>

#include "base/core/text.hpp"
#include "base/formats/host_list.hpp"
#include "superpod/fabric/device_names.hpp"
#include "superpod/fabric/outline.hpp"

namespace joulepod {
namespace {

struct TopologyUnit {
  std::string name;
  std::vector<std::string> hosts;
  /// The names of its switches, for a comment.
  std::string leaves;
  std::size_t section = 0;
  int island = 0;
};

TopologyUnit topology_unit(const FabricGraph& graph, const OutlineCell& cell, int& left_out) {
  TopologyUnit unit;
  for (const OutlineHost& host : cell.hosts) {
    if (!host.computes) continue;
    if (is_host_name(host.name)) {
      unit.hosts.push_back(host.name);
    } else {
      ++left_out;
    }
  }
  unit.leaves = quote(graph.device(cell.leaves.front()).name);
  if (cell.leaves.size() > 1) {
    unit.leaves = fmt::format("{} leaves, {} to {}", cell.leaves.size(), unit.leaves,
                              quote(graph.device(cell.leaves.back()).name));
  }
  return unit;
}

Result<std::vector<TopologyUnit>> topology_units(const FabricGraph& graph, Warnings& warnings) {
  const FabricOutline outline = outline_of(graph);
  std::vector<TopologyUnit> units;
  int left_out = 0;
  for (std::size_t section = 0; section < outline.sections.size(); ++section) {
    for (const OutlineCell& cell : outline.sections[section].cells) {
      TopologyUnit unit = topology_unit(graph, cell, left_out);
      if (unit.hosts.empty()) continue;
      unit.name = fmt::format("unit{:02}", units.size() + 1);
      unit.section = section;
      unit.island = outline.sections[section].island;
      units.push_back(std::move(unit));
    }
  }
  const std::string_view remedy =
      "set each adapter's node description to \"HOST mlx5_N\", as rdma-ndd does, and dump again";
  if (units.empty()) return bad_input("no adapter in the fabric names its host; {}", remedy);
  if (left_out > 0) {
    warnings.push_back(fmt::format(
        "{} adapters or hosts have no usable host name, and are left out of topology.conf; {}",
        left_out, remedy));
  }
  return units;
}

std::string topology_tree(const std::vector<TopologyUnit>& units) {
  std::string text = "# Written by joulepod, for TopologyPlugin=topology/tree.\n";
  std::map<int, std::map<std::size_t, std::vector<std::string>>> islands;
  for (const TopologyUnit& unit : units) {
    text += fmt::format("# {}\nSwitchName={} Nodes={}\n", unit.leaves, unit.name,
                        compress_hosts(unit.hosts));
    islands[unit.island][unit.section].push_back(unit.name);
  }
  int spines = 0;
  int cores = 0;
  for (const auto& [island, sections] : islands) {
    std::vector<std::string> below;
    for (const auto& [section, names] : sections) {
      ++spines;
      below.push_back(fmt::format("spines{:02}", spines));
      text += fmt::format("SwitchName={} Switches={}\n", below.back(), compress_hosts(names));
    }
    if (below.size() == 1) continue;
    ++cores;
    text += fmt::format("SwitchName=cores{:02} Switches={}\n", cores, compress_hosts(below));
  }
  return text;
}

std::string topology_blocks(const std::vector<TopologyUnit>& units) {
  std::string text =
      "# Written by joulepod, for TopologyPlugin=topology/block in Slurm 24.05 or later.\n";
  for (const TopologyUnit& unit : units) {
    text += fmt::format("# {}\nBlockName={} Nodes={}\n", unit.leaves, unit.name,
                        compress_hosts(unit.hosts));
  }
  // No block may be smaller than the first size, and each further one is a power of two times it.
  const auto [smallest, largest] = std::ranges::minmax_element(
      units, {}, [](const TopologyUnit& unit) { return unit.hosts.size(); });
  const std::size_t base = smallest->hosts.size();
  if (base < largest->hosts.size()) {
    text += fmt::format(
        "# Slurm refuses a block below the first size, so {} holds it to {}, not {}.\n"
        "# Larger jobs may be split over blocks. Fill or remove the short blocks to raise it.\n",
        smallest->name, base, largest->hosts.size());
  }
  std::vector<std::string> sizes;
  for (std::size_t blocks = 1; blocks <= units.size(); blocks *= 2)
    sizes.push_back(std::to_string(blocks * base));
  return text + "BlockSizes=" + join(sizes, ",") + '\n';
}

}  // namespace

Result<TopologyConf> topology_conf(const FabricGraph& graph, Warnings& warnings) {
  const std::vector<TopologyUnit> units = TRY(topology_units(graph, warnings));
  return TopologyConf{topology_tree(units), topology_blocks(units)};
}

}  // namespace joulepod
