#pragma once

#include <span>

#include "operation/ledger/plausibility.hpp"

// The hardware that an imported job is taken to have run on.

namespace joulepod {

/// For a job with no GPU type on nodes of no stated system.
inline constexpr const char* assumed_system = "dgx-h100";

struct GpuEstimate {
  enum class Source { gpu_type, system, assumed, unknown_type };

  Source source = Source::unknown_type;
  std::string model;
  /// Of a board: less than 1 for a MIG slice.
  double share = 1;
  GpuRating rating;
  /// The rest of the node, for each GPU.
  std::optional<Power> host;
};

/// `type` is a gres type or a device's name, and may be empty. `system` may be null.
GpuEstimate estimate_gpu(const Catalog& catalog, const std::string& type, const SystemSpec* system);

/// For a job with as many GPUs on each of several nodes. It has the first one's model.
GpuEstimate mean_estimate(std::span<const GpuEstimate* const> nodes);

/// What whole nodes with so many GPUs between them can draw. With no GPUs it is the range for any
/// node, since Slurm may not have recorded them.
NodePowerRange node_power_range(const GpuEstimate& estimate, double gpus, int nodes);

}  // namespace joulepod
