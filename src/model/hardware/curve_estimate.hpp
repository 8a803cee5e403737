#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/hardware/site_curve.hpp"

// A whole curve from a few measured points. Each plausible curve is weighted by how well it
// explains them, and a Gaussian process takes up what it leaves unexplained (Kennedy and O'Hagan
// 2001). With three points the result is mostly the plausible curves; with thirty, mostly the data.
namespace joulepod {

/// Settings are in watts or megahertz, and power in watts.
struct SweepPoint {
  double setting = 0;
  /// In any unit that all points share.
  double speed = 0;
  std::optional<double> power;
  /// Standard errors, as shares. The defaults are for a table that does not state them.
  double speed_error = 0.003;
  double power_error = 0.01;
};

struct MeasuredSweep {
  Knob knob = Knob::cap;
  /// The setting that does not throttle: the GPU's limit or top clock.
  double top = 0;
  /// In the order in which they were measured. There must be one at least.
  std::vector<SweepPoint> points;
  /// How far the work's own speed may wander from one point to the next, as a share.
  double drift = 0;
};

struct CurveEstimate {
  double setting = 0;
  double speed = 0;
  /// Empty if no point has power.
  std::optional<double> power;
  /// The logarithm of the time against that at the top, and its standard deviation.
  double loss = 0;
  double loss_error = 0;
};

Result<std::vector<CurveEstimate>> estimate_curve(const MeasuredSweep& sweep,
                                                  std::span<const double> settings);

}  // namespace joulepod
