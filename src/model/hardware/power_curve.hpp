#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/core/named.hpp"
#include "base/core/quantity.hpp"

// The power-speed curve. With f the clock as a share of its maximum:
//
//   voltage  v(f) = floor                                   up to the knee, then linear to 1
//   power    P(f) = limit · (static + (demand − static) · f · v(f)²)
//   time     t(f) = sensitivity / f + (1 − sensitivity)
//
// Dynamic power goes as f·V² (Chandrakasan, Sheng and Brodersen 1992). Under a cap the GPU lowers f
// until P(f) = fill · cap.
namespace joulepod {

enum class Work { compute_bound, memory_bound };

/// The curve's dimensionless constants, shared by the GPUs of a generation.
struct CurveShape {
  double static_share = 0;
  double knee = 0;
  double floor_voltage = 0;
  /// Mean power under a cap that binds, as a share of the cap.
  double cap_fill = 0;
  /// What each kind of work would draw at the top clock with no cap, as a share of the limit.
  double compute_demand = 0;
  double memory_demand = 0;
  /// The share of each kind of work's time that stretches with the clock.
  double compute_sensitivity = 0;
  double memory_sensitivity = 0;
};

inline constexpr std::array<Named<double CurveShape::*>, 8> curve_constants{{
    {"static_share", &CurveShape::static_share},
    {"knee", &CurveShape::knee},
    {"floor_voltage", &CurveShape::floor_voltage},
    {"cap_fill", &CurveShape::cap_fill},
    {"compute_demand", &CurveShape::compute_demand},
    {"memory_demand", &CurveShape::memory_demand},
    {"compute_sensitivity", &CurveShape::compute_sensitivity},
    {"memory_sensitivity", &CurveShape::memory_sensitivity},
}};

/// A cap and a clock ceiling. With neither, a GPU runs at its own limit and top clock.
struct Throttle {
  std::optional<Power> cap;
  std::optional<Frequency> clock;

  bool operator==(const Throttle&) const = default;
};

struct OperatingPoint {
  /// Against the same work with no throttle.
  double speed = 1;
  Power power;
  Frequency clock;
};

/// A point of a curve that was measured.
struct CurvePoint {
  double setting = 0;
  double speed = 0;
  double power = 0;
};

/// Reads rising points where `key` has `value`, along straight lines, and flat past either end.
CurvePoint point_where(const std::vector<CurvePoint>& points, double CurvePoint::*key,
                       double value);

/// Rising points, as shares of the limit and of the top clock. Either list may be empty.
struct MeasuredCurve {
  std::vector<CurvePoint> by_cap;
  std::vector<CurvePoint> by_clock;
};

struct MeasuredCurves {
  MeasuredCurve compute;
  MeasuredCurve memory;
};

struct PowerCurve {
  CurveShape shape;
  Power limit;
  Power lowest_limit;
  Frequency top_clock;
  /// A site's own sweeps. They stand in for the shape, for the work that they cover.
  std::shared_ptr<const MeasuredCurves> measured;

  [[nodiscard]] OperatingPoint operate(Work work, const Throttle& throttle) const;
};

/// The estimate for a GPU that a job holds, where nothing was measured: half compute-bound and half
/// memory-bound work.
inline Power usual_job_power(const PowerCurve& curve) {
  return (curve.operate(Work::compute_bound, {}).power +
          curve.operate(Work::memory_bound, {}).power) /
         2;
}

}  // namespace joulepod
