#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "superpod/design/inventory.hpp"

// Each scalable unit is one row, with its network racks in the middle. The spines, storage and
// management stand in rows across the middle of the hall.
namespace joulepod {

struct PodRack {
  /// "R03-05": the row, and the place in it.
  std::string name;
  int row = 0;
  int place = 0;
  std::map<RackRole, int> contents;
  Power peak;
  int height = 0;

  [[nodiscard]] bool holds(RackRole role) const { return contents.contains(role); }
};

struct FloorPlan {
  std::vector<PodRack> racks;
  /// For each row, its scalable unit from 0, or -1 for a central row.
  std::vector<int> row_units;
  /// Racks in the longest row, and rows that stand end to end.
  int row_length = 0;
  int rows_abreast = 1;
  /// For each role, the index in `racks` of each of its devices, in their order.
  std::map<RackRole, std::vector<int>> rack_of;

  [[nodiscard]] std::ptrdiff_t racks_of_nodes() const {
    return std::ranges::count_if(racks, [](const PodRack& r) { return r.holds(RackRole::node); });
  }
};

/// Racks of nodes hold `nodes_per_rack`. Others are filled up to their height and `rack_limit`.
FloorPlan plan_floor(const Blueprint& blueprint, const Inventory& inventory, int nodes_per_rack,
                     Power rack_limit);

/// The length of a cable between two racks: along the row, or over the cable trays.
Length cable_path(const FloorPlan& plan, const FloorRules& rules, const PodRack& from,
                  const PodRack& to);

}  // namespace joulepod
