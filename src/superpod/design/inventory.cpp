#include "superpod/design/inventory.hpp"

#include "base/core/limits.hpp"

namespace joulepod {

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
