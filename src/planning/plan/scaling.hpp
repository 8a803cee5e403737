#pragma once

#include <optional>
#include <vector>

#include "planning/plan/layout_search.hpp"

namespace joulepod {

/// The job on one number of nodes, with that size's fastest layout.
struct ScaledJob {
  int global_batch = 0;
  Layout layout;
  Duration step;
  /// Work done by each GPU in a second, against the smallest size that runs.
  double efficiency = 1;
};

/// A job is empty where no layout fits in memory and divides the batch.
struct ScalingPoint {
  int nodes = 0;
  int gpus = 0;
  /// With the job's own batch.
  std::optional<ScaledJob> strong;
  /// With a batch that grows with the nodes.
  std::optional<ScaledJob> weak;
};

/// The job on 1, 2, 4 ... nodes and on the whole cluster, at the default profile. The layout's pins
/// do not apply, as they hold for one size. Weak scaling keeps the batch that a node has on
/// `own_gpus` GPUs. Empty for a job with a known step time.
std::vector<ScalingPoint> scaling_of(const Job& job, int own_gpus, const Cluster& cluster,
                                     const TrainingConstants& constants);

}  // namespace joulepod
