#pragma once

#include <optional>
#include <vector>

#include "model/hardware/curve_estimate.hpp"

// Chooses which setting to probe next, and which to keep. It estimates the whole curve from the
// probes so far, and probes where the expected saving is greatest among settings that a probe could
// show to be within the slowdown limit (constrained expected improvement, Gardner et al. 2014).
namespace joulepod {

/// In watts or megahertz. At `top` the GPU is not restricted.
struct KnobRange {
  Knob knob = Knob::cap;
  double lowest = 0;
  double top = 0;
  double step = 0;
};

struct TuneGoal {
  /// The most by which a step may lengthen, as a share.
  double max_slowdown = 0;
  /// One at least.
  std::vector<KnobRange> knobs;
  int most_probes = 12;
};

struct TunedSetting {
  Knob knob = Knob::cap;
  double value = 0;

  bool operator==(const TunedSetting&) const = default;
};

struct Probe {
  /// Empty for the baseline.
  std::optional<TunedSetting> setting;
  Duration step;
  int steps = 0;
  /// Of one busy GPU.
  Power gpu_power;
  /// What the host and any idle GPUs draw, for each busy GPU.
  Power other_power;
  /// Standard errors, as shares.
  double step_error = 0;
  double power_error = 0;
};

/// A setting against the baseline, from all the probes together.
struct TunedPoint {
  /// Empty for the baseline itself.
  std::optional<TunedSetting> setting;
  double slowdown = 0;
  /// The upper end of the confidence interval, which must be within the slowdown limit.
  double slowdown_at_most = 0;
  /// Energy for a step, the host's included.
  double energy_ratio = 1;
  double gpu_power_ratio = 1;
};

struct TuneAdvice {
  /// Of the settings that were probed and are surely within the slowdown limit, the one with least
  /// energy.
  TunedPoint best;
  bool finished = false;
  /// Empty for the baseline.
  std::optional<TunedSetting> next;
};

/// The first probe must be of the baseline.
Result<TuneAdvice> advise(const TuneGoal& goal, const std::vector<Probe>& probes);

}  // namespace joulepod
