#include "superpod/design/floor_plan.hpp"

#include <cmath>

namespace joulepod {
namespace {

using Racks = std::vector<PodRack>;

void mount(PodRack& rack, const Equipment& equipment) {
  ++rack.contents[equipment.role];
  rack.peak += equipment.part.peak;
  rack.height += equipment.part.height;
}

/// Fills one rack after another, so that neighbours in the fabric are neighbours on the floor.
void pack(Racks& racks, const Equipment& equipment, int count, int rack_height, Power limit) {
  for (int i = 0; i < count; ++i) {
    if (racks.empty() || racks.back().peak + equipment.part.peak > limit ||
        racks.back().height + equipment.part.height > rack_height) {
      racks.emplace_back();
    }
    mount(racks.back(), equipment);
  }
}

Racks unit_row(const Equipment& node, int nodes, int nodes_per_rack, const Racks& network) {
  Racks row(divide_up(nodes, nodes_per_rack));
  for (int i = 0; i < nodes; ++i) mount(row[i / nodes_per_rack], node);
  row.insert(row.begin() + std::ssize(row) / 2, network.begin(), network.end());
  return row;
}

void add_row(FloorPlan& plan, Racks row, int unit) {
  const int number = static_cast<int>(plan.row_units.size());
  plan.row_units.push_back(unit);
  int place = 0;
  for (PodRack& rack : row) {
    rack.row = number;
    rack.place = place;
    ++place;
    rack.name = fmt::format("R{:02}-{:02}", number + 1, place);
    for (const auto& [role, count] : rack.contents) {
      std::vector<int>& racks = plan.rack_of[role];
      racks.insert(racks.end(), count, static_cast<int>(plan.racks.size()));
    }
    plan.racks.push_back(std::move(rack));
  }
}

Length row_span(const FloorPlan& plan, const FloorRules& rules) {
  return plan.row_length * rules.rack_width + rules.cross_aisle;
}

}  // namespace

FloorPlan plan_floor(const Blueprint& blueprint, const Inventory& inventory, int nodes_per_rack,
                     Power rack_limit) {
  const FatTree& tree = inventory.tree;
  Racks network;
  Racks central;
  for (const Equipment& each : inventory.equipment) {
    if (each.role == RackRole::node) continue;
    pack(each.in_units ? network : central, each, each.count / (each.in_units ? tree.units : 1),
         blueprint.floor.rack_height, rack_limit);
  }

  const int unit_nodes = blueprint.system.nodes_per_unit;
  FloorPlan plan;
  plan.row_length = divide_up(std::min(unit_nodes, tree.nodes), nodes_per_rack) +
                    static_cast<int>(network.size());
  for (int unit = 0; unit < tree.units; ++unit) {
    const int nodes = std::min(unit_nodes, tree.nodes - unit * unit_nodes);
    add_row(plan, unit_row(inventory.equipment.front(), nodes, nodes_per_rack, network), unit);
    if (unit != (tree.units - 1) / 2) continue;
    for (auto first = central.begin(); first != central.end();) {
      const auto last = first + std::min<std::ptrdiff_t>(plan.row_length, central.end() - first);
      add_row(plan, {first, last}, -1);
      first = last;
    }
  }
  // A square hall keeps the longest cable short.
  const Length depth = static_cast<double>(plan.row_units.size()) * blueprint.floor.row_pitch;
  plan.rows_abreast =
      std::max(1, static_cast<int>(std::sqrt(depth / row_span(plan, blueprint.floor))));
  return plan;
}

Length cable_path(const FloorPlan& plan, const FloorRules& rules, const PodRack& from,
                  const PodRack& to) {
  const int rows_along = from.row % plan.rows_abreast - to.row % plan.rows_abreast;
  const int rows_across = from.row / plan.rows_abreast - to.row / plan.rows_abreast;
  const Length along =
      rows_along * row_span(plan, rules) + (from.place - to.place) * rules.rack_width;
  return rules.within_racks + std::abs(along / units::m) * units::m +
         std::abs(rows_across) * rules.row_pitch + (from.row == to.row ? Length{} : rules.to_tray);
}

}  // namespace joulepod
