#pragma once

#include <optional>

#include "inputs/hardware/calibration.hpp"
#include "model/hardware/profile.hpp"
#include "model/pod/cluster.hpp"
#include "planning/plan/objective.hpp"

namespace joulepod {

/// A job of training or of inference, where it would run, and what the user wants of it.
template <class AnyJob>
struct RequestFor {
  AnyJob job;
  Cluster cluster;
  Site site;
  Goal goal;
  /// Set if the user allows only this one.
  std::optional<Profile> profile;
  /// The site's training runs and collectives correct the step time. Its curves and host power
  /// must already be in the cluster's system, as `add_calibration` puts them.
  Calibration calibration;

  [[nodiscard]] bool allows(Profile other) const { return profile.value_or(other) == other; }
};

/// Reads the CPU time of the calling thread. The planners read no clock of their own, so a caller
/// that wants their search timed gives them one.
using CpuClock = Duration (*)();
inline Duration no_cpu_clock() { return {}; }

}  // namespace joulepod
