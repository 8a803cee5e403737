#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/hardware/power_curve.hpp"

namespace joulepod {

struct CurveFitPoint {
  Throttle throttle;
  double throughput = 0;
  std::optional<Power> power;
  std::optional<Frequency> clock;
};

/// Its first point is the one that throughputs are relative to.
struct CurveFitSweep {
  std::string workload;
  Work work = Work::compute_bound;
  /// It is not the large-model work that the curve is for. So it gets a demand and a sensitivity of
  /// its own, and informs only the rest of the shape.
  bool is_other_work = false;
  std::vector<CurveFitPoint> points;
};

using FreeConstants = std::initializer_list<double CurveShape::*>;

/// From `start`, which is also the prior.
PowerCurve fit_curve(PowerCurve start, std::span<const CurveFitSweep> sweeps, FreeConstants free);

/// Sums over the points below each sweep's first.
struct CurveErrors {
  int points = 0;
  /// In shares of full throughput: by the curve as `plan` uses it, and with its demand set to what
  /// the sweep draws at its first point.
  double as_planned = 0;
  double with_known_draw = 0;

  void add(const PowerCurve& curve, const CurveFitSweep& sweep);
  void print(std::string_view label) const;
};

/// Of the `scored` sweeps, each by a fit to `sweeps` without its workload.
CurveErrors held_out_errors(const PowerCurve& start, std::span<const CurveFitSweep> sweeps,
                            FreeConstants free, std::span<const CurveFitSweep> scored);

}  // namespace joulepod
