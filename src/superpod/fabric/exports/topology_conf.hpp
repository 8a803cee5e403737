#pragma once

#include <string>

#include "base/core/result.hpp"
#include "superpod/fabric/graph.hpp"

// Slurm's topology.conf. Slurm packs a job under one leaf, so all the leaves that serve the same
// hosts, one for each rail, are written as one switch or one block.
namespace joulepod {

struct TopologyConf {
  /// For TopologyPlugin=topology/tree, and for topology/block.
  std::string tree;
  std::string blocks;
};

Result<TopologyConf> topology_conf(const FabricGraph& graph, Warnings& warnings);

}  // namespace joulepod
