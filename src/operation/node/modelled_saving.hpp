#pragma once

#include <optional>
#include <span>
#include <string>

#include "model/hardware/gpu_model.hpp"
#include "operation/node/state.hpp"

namespace joulepod {

/// What one board did between two readings of the meter.
struct BoardInterval {
  std::string uuid;
  const GpuModel* model = nullptr;
  /// Means. The host's is this board's share.
  Power gpu_power;
  Power host_power;
  /// The share of the time in which its cap or heat held it back.
  std::optional<double> throttled;
};

/// Adds to each job what the curve says that its fixed settings saved and cost in that interval,
/// and notes whether its cap bound. The time of an experiment is left to the governor.
void add_modelled_savings(NodeState& state, std::span<const BoardInterval> boards, Duration length);

}  // namespace joulepod
