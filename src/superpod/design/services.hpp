#pragma once

#include "superpod/design/fat_tree.hpp"

// What serves the nodes besides the compute fabric: storage and management.
namespace joulepod {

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

StorageFabric size_storage(const Blueprint& blueprint, const FatTree& tree,
                           const StorageTier& tier);
Management size_management(const Blueprint& blueprint, const FatTree& tree,
                           const StorageFabric& storage, int nodes_per_rack);

}  // namespace joulepod
