#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/core/result.hpp"
#include "model/hardware/site_curve.hpp"
#include "operation/governor/constants.hpp"

// Published sweeps that have both counters and true speed. The refit and the benchmarks read them.

namespace joulepod {

/// Means while the workload ran, for one GPU.
struct CounterPoint {
  /// In watts or megahertz.
  double setting = 0;
  /// The true one, against the highest setting.
  double speed = 1;
  double watts = 0;
  double mhz = 0;
  double dram = 0;
  double utilisation = 1;
};

/// One workload at many settings. Speed, power and clock are made monotone, since most settings ran
/// once. DRAM activity is as it was read.
struct CounterSweep {
  /// "h100", "a100" or "v100".
  std::string gpu;
  std::string workload;
  int gpus = 1;
  bool is_training = false;
  Knob knob = Knob::cap;
  /// The GPU's own, which a sweep need not reach.
  double limit_watts = 0;
  double top_mhz = 0;
  /// By rising setting.
  std::vector<CounterPoint> points;
  /// From one sample to the next within a run, as shares.
  double dram_scatter = 0;
  double power_scatter = 0;

  /// Along straight lines, and flat past either end.
  [[nodiscard]] CounterPoint where(double CounterPoint::*key, double value) const;
};

/// All that the folder counters/ of the data has.
Result<std::vector<CounterSweep>> read_counter_sweeps(const std::string& data_folder);

/// From the H100 and A100 sweeps, but for those of `left_out`.
CounterBias fit_counter_bias(std::span<const CounterSweep> sweeps, std::string_view left_out = "");

}  // namespace joulepod
