#pragma once

#include <functional>
#include <span>
#include <vector>

#include "model/hardware/gpu_model.hpp"
#include "operation/activity/activity.hpp"
#include "operation/activity/counters.hpp"

namespace joulepod {

/// What a GPU's power and clock are judged against.
struct GpuEnvelope {
  Power idle_power;
  /// Its highest limit. Empty for a model that is not known.
  std::optional<Power> limit;
  Frequency top_clock;

  static GpuEnvelope of(const GpuModel& model) {
    return {.idle_power = model.idle_power,
            .limit = model.rating.limit,
            .top_clock = model.curve.top_clock};
  }
};

/// What one sample shows. Whether an idle or hung spell lasts long enough to count is for
/// `extend_spells` to say.
Activity classify(const GpuCounters& counters, const GpuEnvelope& envelope);

/// A sample of a GPU that a job holds.
struct HeldSample {
  std::string uuid;
  /// The uptime at which its job began, which tells the node's jobs apart.
  Duration held_since;
  /// Several jobs have it, so that its counters are no one job's.
  bool is_shared = false;
  GpuCounters counters;
  GpuEnvelope envelope;
};

/// The same for a node's GPUs together. Those that wait while their job saves or loads data,
/// through another of its GPUs or the node's `network`, are working. `network` is called only where
/// it matters, since reading it is slow.
std::vector<Activity> classify_node(std::span<const HeldSample> gpus,
                                    const std::function<std::optional<Bandwidth>()>& network);

}  // namespace joulepod
