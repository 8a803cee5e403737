#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/pod/cluster.hpp"
#include "superpod/design/cabling.hpp"

namespace joulepod {

struct DesignRequest {
  SystemSpec system;
  /// At least one of the two. With no `nodes`, the pod is the largest within `power_limit`.
  std::optional<int> nodes;
  std::optional<Power> power_limit;
  double oversubscription = 1;
  /// The reference architecture's by default.
  std::optional<Power> rack_limit;
  /// The heat that air can take from one rack at sea level.
  std::optional<Power> rack_air;
  Length altitude;
  std::string storage_tier = "best";
  bool copper = true;
  /// Empty for the usual names.
  std::vector<std::string> hosts;
  std::vector<std::string> adapters;
};

struct PodCooling {
  /// Of the site's air to that at sea level.
  double density_ratio = 1;
  /// The heat that air can take from one rack there.
  Power rack_air;
  /// Of a full rack of nodes: what the hardware puts into liquid, or more where air falls short.
  double liquid_fraction = 0;
  /// The nodes that a rack could hold with no more liquid than the hardware's own.
  int nodes_per_rack_without_more_liquid = 0;
  /// For the whole pod at its peak, with that liquid fraction.
  double airflow_cfm = 0;
};

/// How many nodes fit within the same power, with every GPU held to the cap of max-q-training.
struct MaxQFit {
  Power within;
  Power gpu_cap;
  Power node_peak;
  /// Of compute-bound work.
  double speed = 1;
  int nodes_without = 0;
  int nodes = 0;

  [[nodiscard]] double throughput_gain() const { return speed * nodes / nodes_without - 1; }
};

struct PodDesign {
  Blueprint blueprint;
  Cluster cluster;
  Inventory inventory;
  std::vector<std::string> hosts;
  FabricGraph graph;
  Power rack_limit;
  int nodes_per_rack = 0;
  FloorPlan floor;
  Cabling cabling;
  std::optional<Power> power_limit;
  Length altitude;
  PodCooling cooling;
  MaxQFit max_q;

  /// Of both fabrics. The devices' peaks include it, and their typical powers do not.
  [[nodiscard]] Power optics_power() const;
  [[nodiscard]] Power typical_power() const;
  /// Each way, between two halves of the nodes.
  [[nodiscard]] Bandwidth bisection() const;
};

Result<PodDesign> design_pod(const DesignRequest& request, Warnings& warnings);

}  // namespace joulepod
