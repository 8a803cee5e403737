#pragma once

#include "base/formats/record.hpp"

// The power of a node without its GPUs, from a sensor of the whole node.
//
// Such a sensor lags: a BMC averages, and answers from a cache. So its reading belongs with some
// GPU power of the last minute, and not with the present one. That leaves the host an interval,
//
//   reading − the GPUs' highest  ≤  host  ≤  reading − the GPUs' lowest,
//
// and the estimate moves only as far as it must to lie within it. Under a steady load it is exact.

namespace joulepod {

/// The least and the most that the GPUs drew together, in a short time up to the uptime `at`.
struct GpuPowerSpan {
  Duration at;
  Power lowest;
  Power highest;
};

void fields(auto& field, Like<GpuPowerSpan> auto& span) {
  field("at_s", span.at);
  field("lowest_w", span.lowest);
  field("highest_w", span.highest);
}

struct HostEstimate {
  std::optional<Power> power;
  /// The oldest first.
  std::vector<GpuPowerSpan> recent;

  void add_gpu_power(Power total, Duration uptime);
  /// Add the GPUs' power of that moment first.
  void add_node_power(Power reading);
};

void fields(auto& field, Like<HostEstimate> auto& estimate) {
  field("power_w", estimate.power);
  field("recent", estimate.recent);
}

}  // namespace joulepod
