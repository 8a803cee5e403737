#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "model/hardware/curve_estimate.hpp"

// The search that `tune` and the governor share. It chooses which setting to probe next, and which
// to keep. It estimates the whole curve from the probes so far, and probes where the expected
// saving is greatest among settings that a probe could show to be within the slowdown limit
// (constrained expected improvement, Gardner et al. 2014).
namespace joulepod {

/// In watts or megahertz. At `top` the GPU is not restricted.
struct KnobRange {
  Knob knob = Knob::cap;
  double lowest = 0;
  double top = 0;
  double step = 0;
};

struct SearchGoal {
  /// The most by which a step may lengthen, as a share.
  double max_slowdown = 0;
  /// One at least.
  std::vector<KnobRange> knobs;
  /// How far the job's own speed may wander from one probe to the next, as a share.
  double drift = 0;
  /// The share of a slowdown that lengthens the job. It is under 1 where the GPU often waits.
  double time_share = 1;
  /// A setting is kept only if its slowdown is this many standard deviations within the limit.
  double confidence_margin = 1.8;
  /// A setting that saves a smaller share of the energy than this is not kept.
  double least_saving = 0;

  /// No probe is made of a setting whose slowdown may be more than this.
  double riskiest_slowdown = INFINITY;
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

struct SearchResult {
  /// Of the settings that were probed and are surely within the slowdown limit, the one with least
  /// energy.
  TunedPoint best;
  /// Empty if no probe is worth its time.
  std::optional<TunedPoint> next;
};

/// The first probe must be of the baseline. `probe_error` is the standard error with which one more
/// probe would be compared with it.
Result<SearchResult> search_settings(const SearchGoal& goal, const std::vector<Probe>& probes,
                                     double probe_error);

}  // namespace joulepod
