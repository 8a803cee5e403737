#include "superpod/design/inventory.hpp"

#include <cmath>

#include "base/core/limits.hpp"

namespace joulepod {
namespace {

/// Ignores a small excess, which comes from rounded ratios such as 1.3333.
int round_up(double count) { return static_cast<int>(std::ceil(count - 0.01)); }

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

  // There are at least two leaves, so that one failed switch cuts off no node or appliance.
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

}  // namespace

Power Inventory::peak(Power node_saving) const {
  Power total;
  for (const Equipment& each : equipment) total += each.count * each.part.peak;
  return total - tree.nodes * node_saving;
}

Result<Inventory> inventory_for(const Blueprint& blueprint, const PodChoices& choices, int nodes) {
  const FatTree tree = TRY(size_fat_tree(blueprint, nodes, choices.oversubscription));
  const StorageFabric storage = size_storage(blueprint, tree, choices.storage_tier);
  const Management management = size_management(blueprint, tree, storage, choices.nodes_per_rack);
  const RackPart& storage_switch = blueprint.storage.fabric_switch;
  const ManagementRules& parts = blueprint.management;
  std::vector<Equipment> equipment{
      {RackRole::node, blueprint.node, nodes, true},
      {RackRole::leaf, blueprint.fabric_switch, tree.leaves(), true},
      {RackRole::spine, blueprint.fabric_switch, tree.spines()},
      {RackRole::core, blueprint.fabric_switch, tree.cores},
      {RackRole::storage_leaf, storage_switch, storage.node_leaves, true},
      {RackRole::storage_spine, storage_switch, storage.switches() - storage.node_leaves},
      {RackRole::storage_appliance, blueprint.storage.appliance, storage.appliances},
      {RackRole::in_band, parts.in_band, tree.units * management.in_band_per_unit, true},
      {RackRole::out_of_band, parts.out_of_band, tree.units * management.out_of_band_per_unit,
       true},
      {RackRole::ufm, parts.ufm, management.ufm_appliances},
      {RackRole::server, parts.server, management.servers}};
  std::erase_if(equipment, [](const Equipment& each) { return each.count == 0; });
  return Inventory{tree, storage, management, std::move(equipment)};
}

int most_nodes_within(const Blueprint& blueprint, const PodChoices& choices, Power limit,
                      Power node_saving) {
  // A larger pod can need fewer switches, so the search goes down one node at a time.
  const double allowed = std::min(limits::nodes, limits::gpus / blueprint.system.gpus_per_node);
  int nodes = static_cast<int>(std::min(limit / (blueprint.node.peak - node_saving), allowed));
  for (; nodes > 0; --nodes) {
    const auto inventory = inventory_for(blueprint, choices, nodes);
    if (inventory && inventory->peak(node_saving) <= limit) break;
  }
  return nodes;
}

}  // namespace joulepod
