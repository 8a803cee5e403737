#pragma once

#include <vector>

#include "model/hardware/site_curve.hpp"

// What sweeps look like before one is measured: many power-speed curves, spread evenly over the
// ranges in catalog/calibration.toml.
namespace joulepod {

/// How far a real sweep strays from the nearest of them. The catalogue explains each.
struct Stray {
  double bend_length = 0;
  double speed_bend = 0;
  double speed_bend_by_slope = 0;
  double speed_bend_at_top = 0;
  double power_bend = 0;
  double power_offset = 0;
  double wiggle_length = 0;
  double small_wiggle = 0;
  double large_wiggle = 0;
  double large_wiggle_share = 0;
};

struct PlausibleCurves {
  static constexpr int count = 2048;
  /// They are tabulated at even steps from this share of the top setting up to all of it.
  static constexpr double lowest_share = 0.1;
  static constexpr int settings = 46;

  static constexpr double share_at(int setting) {
    return lowest_share + (1 - lowest_share) * setting / (settings - 1);
  }

  /// Logarithms, of every curve at the first setting, then at the second, and so on. Power is a
  /// share of the limit.
  std::vector<double> speed;
  std::vector<double> power;
  Stray stray;
};

/// Worked out on first use.
Result<const PlausibleCurves*> plausible_curves(Knob knob);

}  // namespace joulepod
