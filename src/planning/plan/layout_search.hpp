#pragma once

#include <optional>
#include <vector>

#include "model/workload/job_load.hpp"
#include "model/workload/memory.hpp"

namespace joulepod {

/// A way to run the job that fits in memory. One with a known step time has no layout or memory.
struct Configuration {
  int gpus = 0;
  std::optional<Layout> layout;
  std::optional<MemoryUse> memory;
  /// With no throttle.
  StepTime step;
  /// What the GPU has free. It is set only where a pinned layout is estimated to need more.
  std::optional<Bytes> exceeded_memory;
};

struct LayoutSearch {
  /// For each GPU count in rising order: its fastest layout, then each slower one that no other
  /// beats on both time and energy under every profile.
  std::vector<Configuration> configurations;
  /// The 80% range of a step time, as factors on it.
  double low = 1;
  double high = 1;
  std::size_t layouts_costed = 0;
};

/// Fails, with the cause and the nearest thing that works, if nothing fits. A search of more than
/// `limits::layouts` is refused.
Result<LayoutSearch> search_layouts(const Job& job, const Cluster& cluster,
                                    const TrainingConstants& constants);

/// The same, but the estimate of memory can be wrong. So where the pins state a layout that misses
/// by no more than `memory_doubt`, that layout is the result, with a warning.
Result<LayoutSearch> search_or_trust_pins(const Job& job, const Cluster& cluster,
                                          const TrainingConstants& constants, Warnings& warnings);

}  // namespace joulepod
