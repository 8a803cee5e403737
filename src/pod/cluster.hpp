#pragma once

#include <string>

#include "hardware/catalog.hpp"

namespace joulepod {

/// Identical nodes on a rail-optimised fat tree: each GPU has its own adapter, and the adapters of
/// one rail in one scalable unit share a leaf switch.
struct Cluster {
  std::string name;
  SystemSpec system;
  int nodes = 0;
  /// A leaf's downlink capacity over its uplink capacity.
  double oversubscription = 1;
  /// How fast the whole storage system takes a checkpoint.
  Bandwidth storage_write;

  [[nodiscard]] int gpus() const { return nodes * system.gpus_per_node; }
  [[nodiscard]] int nodes_for(int job_gpus) const {
    return (job_gpus + system.gpus_per_node - 1) / system.gpus_per_node;
  }
  /// Tiers of switches: none for a lone node, two while a spine reaches every leaf, else three.
  [[nodiscard]] int tiers() const;
  /// One GPU's share of the switch ports and optics.
  [[nodiscard]] Power network_power_per_gpu() const;
};

}  // namespace joulepod
