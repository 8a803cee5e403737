#pragma once

#include <optional>

#include "model/hardware/power_curve.hpp"
#include "operation/activity/counters.hpp"

// What a simulated board is given to do.

namespace joulepod {

/// What a board does while it has no work.
enum class Waiting {
  /// It has no process.
  empty,
  loaded,
  /// In a collective that waits for its peers.
  spinning,
  /// To or from its host, as for a checkpoint.
  copying,
};

/// One sample of a real GPU's log.
struct RecordedLoad {
  Power power;
  Frequency clock;
  double dram = 0;
  double floating_point = 0;
  /// Such logs seldom have these two. Where the second is empty, `dram` stands in.
  double utilisation = 1;
  std::optional<double> memory_utilisation;
};

struct SimulatedLoad {
  std::optional<Work> work;
  /// The share of the time in which the work keeps it busy.
  double duty = 1;
  Waiting waiting = Waiting::empty;
  /// It stands in for all the above, and follows no setting.
  std::optional<RecordedLoad> recorded;
};

struct LoadPhase {
  Duration length;
  SimulatedLoad load;
};

/// The counters of a board with that load, at that point of its curve.
GpuCounters counters_of(const SimulatedLoad& load, const OperatingPoint& point);

/// What a board with no work draws above its idle power at its top clock, as a share of its limit.
double waiting_power_share(Waiting waiting);

}  // namespace joulepod
