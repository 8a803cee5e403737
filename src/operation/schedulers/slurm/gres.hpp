#pragma once

#include <string>
#include <vector>

#include "base/core/result.hpp"

namespace joulepod {

/// How Slurm orders the devices that it counts.
enum class GresOrder {
  /// Without AutoDetect.
  as_listed,
  /// With AutoDetect=nvml, whatever the file's order is. `full` tries that first.
  nvml,
  /// With AutoDetect=nvidia.
  by_minor,
};

/// What gres.conf says about one node's GPUs.
struct GresDevices {
  /// The N of each /dev/nvidiaN, as listed. Empty where no file is.
  std::vector<int> minors;
  GresOrder order = GresOrder::as_listed;
  /// Jobs may share a GPU. Slurm tells a prolog nothing of its job's shards.
  bool has_shards = false;
};

Result<GresDevices> read_gres(const std::string& path, const std::string& node);

}  // namespace joulepod
