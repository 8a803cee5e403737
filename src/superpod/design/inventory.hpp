#pragma once

#include <array>
#include <vector>

#include "superpod/design/fat_tree.hpp"

namespace joulepod {

enum class RackRole {
  node,
  leaf,
  spine,
  core,
  storage_leaf,
  storage_spine,
  storage_appliance,
  in_band,
  out_of_band,
  ufm,
  server,
};

inline constexpr std::array<Named<RackRole>, 11> rack_role_names{{
    {"nodes", RackRole::node},
    {"leaf switches", RackRole::leaf},
    {"spine switches", RackRole::spine},
    {"core switches", RackRole::core},
    {"storage switches by the nodes", RackRole::storage_leaf},
    {"central storage switches", RackRole::storage_spine},
    {"storage appliances", RackRole::storage_appliance},
    {"in-band switches", RackRole::in_band},
    {"out-of-band switches", RackRole::out_of_band},
    {"UFM appliances", RackRole::ufm},
    {"management servers", RackRole::server},
}};

struct Equipment {
  RackRole role;
  RackPart part;
  int count = 0;
  /// Whether it is spread evenly over the units' rows, and not in the central ones.
  bool in_units = false;
};

struct StorageFabric {
  std::string tier;
  /// Of the whole storage system.
  Bandwidth read, write;
  /// The most that one node should get.
  Bandwidth node_read, node_write;
  int appliances = 0;
  int node_leaves = 0;
  int appliance_leaves = 0;
  int spines = 0;
  int cores = 0;
  int cables = 0;

  [[nodiscard]] int switches() const { return node_leaves + appliance_leaves + spines + cores; }
};

struct Management {
  int servers = 0;
  int ufm_appliances = 0;
  int in_band_per_unit = 0;
  int out_of_band_per_unit = 0;
};

/// What the user chose, besides the size.
struct PodChoices {
  double oversubscription = 1;
  StorageTier storage_tier;
  int nodes_per_rack = 0;
};

/// Everything that a pod of some size has, before it is placed and cabled.
struct Inventory {
  FatTree tree;
  StorageFabric storage;
  Management management;
  std::vector<Equipment> equipment;

  /// With every device at its rating, and each node `node_saving` below it.
  [[nodiscard]] Power peak(Power node_saving = {}) const;
};

Result<Inventory> inventory_for(const Blueprint& blueprint, const PodChoices& choices, int nodes);

/// The largest pod whose peak is within `limit`; 0 if not even one node fits.
int most_nodes_within(const Blueprint& blueprint, const PodChoices& choices, Power limit,
                      Power node_saving = {});

}  // namespace joulepod
