#include "superpod/fabric/checks/topology.hpp"

#include <algorithm>

#include "superpod/fabric/device_names.hpp"
#include "superpod/fabric/histogram.hpp"
#include "superpod/fabric/tiers.hpp"

namespace joulepod {
namespace {

/// On a storage fabric a host has two adapters, which are not rails. Such a fabric also has storage
/// servers, so two adapters count as rails only if all hosts are named alike.
int fewest_rails_for(FabricUse use, const std::vector<FabricHost>& hosts) {
  const bool one_kind = std::ranges::all_of(hosts, [&](const FabricHost& host) {
    return name_pattern(host.name) == name_pattern(hosts[0].name);
  });
  return use == FabricUse::compute || one_kind ? 2 : 3;
}

}  // namespace

FabricTopology analyse_topology(FabricGraph graph, FabricUse use) {
  FabricTopology topology{.graph = std::move(graph)};
  assign_tiers(topology.graph);
  clear_repeated_host_names(topology.graph);
  topology.hosts = hosts_of(topology.graph);
  if (use != FabricUse::storage) {
    topology.units =
        find_rail_units(topology.graph, topology.hosts, fewest_rails_for(use, topology.hosts));
  }
  for (const RailUnit& unit : topology.units)
    topology.rails = std::max(topology.rails, count_of(unit.rails));
  Histogram<int> loads;
  std::vector<int> adapters(topology.graph.size());
  for (int i = 0; i < topology.graph.size(); ++i) {
    if (topology.graph.device(i).tier == 1) adapters[i] = adapters_on(topology.graph, i);
    loads.add(adapters[i], adapters[i]);
  }
  const int usual = loads.mode();
  for (int i = 0; i < topology.graph.size(); ++i) {
    const Device& device = topology.graph.device(i);
    topology.compute_leaf.push_back(device.tier == 1 &&
                                    (device.unit >= 0 || 2 * adapters[i] > usual));
  }
  return topology;
}

}  // namespace joulepod
