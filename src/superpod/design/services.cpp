#include "superpod/design/services.hpp"

#include <cmath>

namespace joulepod {
namespace {

/// Forgives the last digits of a ratio such as 1.3333.
int round_up(double count) { return static_cast<int>(std::ceil(count - 0.01)); }

}  // namespace

StorageFabric size_storage(const Blueprint& blueprint, const FatTree& tree,
                           const StorageTier& tier) {
  const StorageRules& rules = blueprint.storage;
  const int ports = rules.fabric_switch.ports;
  const int down = ports / 2;
  const int uplinks = round_up(down / rules.oversubscription);
  StorageFabric storage{
      .tier = tier.name,
      .read = std::min(tree.nodes * tier.node_read, tree.units * tier.unit_read),
      .write = std::min(tree.nodes * tier.node_write, tree.units * tier.unit_write),
      .node_read = tier.node_read,
      .node_write = tier.node_write};
  storage.appliances = round_up(
      std::max(storage.read / rules.appliance_read, storage.write / rules.appliance_write));

  // No one switch may cut off a node or an appliance, so there are two leaves at least.
  const int unit_nodes = std::min(tree.nodes, blueprint.system.nodes_per_unit);
  const int appliance_links = storage.appliances * rules.appliance_links;
  storage.node_leaves = tree.units * std::max(2, divide_up(unit_nodes * rules.node_links, down));
  storage.appliance_leaves = std::max(2, divide_up(appliance_links, uplinks));

  const int leaves = storage.node_leaves + storage.appliance_leaves;
  const int upper_links = leaves * uplinks;
  if (leaves <= ports) {
    const int wanted = spines_for(upper_links, round_up(ports * rules.spine_fill), uplinks);
    storage.spines = std::min(wanted, uplinks);
  } else {
    storage.spines = divide_up(upper_links, down);
    storage.cores = divide_up(upper_links, ports);
  }
  storage.cables =
      tree.nodes * rules.node_links + appliance_links + upper_links * (storage.cores > 0 ? 2 : 1);
  return storage;
}

Management size_management(const Blueprint& blueprint, const FatTree& tree,
                           const StorageFabric& storage, int nodes_per_rack) {
  const ManagementRules& rules = blueprint.management;
  const int nodes = std::min(tree.nodes, blueprint.system.nodes_per_unit);
  const int in_band = std::max(2, divide_up(nodes * rules.in_band_links, rules.in_band.ports / 2));
  // Every BMC, switch, appliance and PDU has one out-of-band port.
  const int managed =
      nodes + in_band + divide_up(nodes, nodes_per_rack) * blueprint.floor.pdus_per_rack +
      divide_up(tree.switches() + storage.switches() + storage.appliances, tree.units);
  return {.servers = rules.servers,
          .ufm_appliances = rules.ufm_appliances / (blueprint.storage.infiniband ? 1 : 2),
          .in_band_per_unit = in_band,
          .out_of_band_per_unit = divide_up(managed, rules.out_of_band.ports)};
}

}  // namespace joulepod
