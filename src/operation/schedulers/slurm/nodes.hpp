#pragma once

#include <map>
#include <set>

#include "inputs/slurm_conf/conf_file.hpp"

namespace joulepod {

/// What Slurm knows of a compute node.
struct SlurmNode {
  /// The host that its slurmd runs on.
  std::string host;
  bool has_gpus = false;
  /// As in Gres=gpu:a100:8.
  std::set<std::string> gpu_types;
  std::set<std::string> features;
  std::set<std::string> partitions;
};

/// By name.
using SlurmNodes = std::map<std::string, SlurmNode>;

/// Those that slurm.conf defines.
Result<SlurmNodes> nodes_in_conf(const std::vector<ConfLine>& conf);
/// Those that the controller has in a partition, without their hosts and features.
Result<SlurmNodes> nodes_from_sinfo();

/// The host list of a partition, by sinfo.
Result<std::string> nodes_of_partition(const std::string& name);

}  // namespace joulepod
