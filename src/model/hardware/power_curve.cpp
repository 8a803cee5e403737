#include "model/hardware/power_curve.hpp"

#include <algorithm>
#include <cmath>

#include "base/core/roots.hpp"

namespace joulepod {
namespace {

/// A cap below the static power cannot be met; the GPU then runs at this share of its top clock.
constexpr double slowest_clock = 0.05;

double power_share(const CurveShape& shape, double demand, double clock) {
  const double above_knee = std::max(0.0, clock - shape.knee) / (1 - shape.knee);
  const double voltage = shape.floor_voltage + (1 - shape.floor_voltage) * above_knee;
  return shape.static_share + (demand - shape.static_share) * clock * voltage * voltage;
}

double highest_clock(const CurveShape& shape, double demand, double cap, double ceiling) {
  const double allowed = shape.cap_fill * cap;
  const auto excess = [&](double clock) { return power_share(shape, demand, clock) - allowed; };
  if (excess(ceiling) <= 0) return ceiling;
  return find_root(excess, {slowest_clock, ceiling});
}

/// By the shape. The point's setting is the clock that the GPU runs at.
CurvePoint modelled(const CurveShape& shape, Work work, double cap, double ceiling) {
  const bool compute = work == Work::compute_bound;
  const double demand = compute ? shape.compute_demand : shape.memory_demand;
  const double sensitivity = compute ? shape.compute_sensitivity : shape.memory_sensitivity;
  const auto time_at = [&](double clock) { return sensitivity / clock + 1 - sensitivity; };
  const double clock = highest_clock(shape, demand, cap, ceiling);
  return {clock, time_at(highest_clock(shape, demand, 1, 1)) / time_at(clock),
          power_share(shape, demand, clock)};
}

/// By measured points; the knob that slows the work more decides. A sweep of one knob also says
/// what each speed costs in power, and that serves for the other knob.
CurvePoint looked_up(const MeasuredCurve& curve, double cap, double ceiling,
                     double modelled_ceiling_speed) {
  const auto along = [](const std::vector<CurvePoint>& points, auto key, double value) {
    CurvePoint point = point_where(points, key, value);
    point.speed /= point_where(points, key, 1).speed;
    return point;
  };
  const CurvePoint capped = curve.by_cap.empty() ? along(curve.by_clock, &CurvePoint::power, cap)
                                                 : along(curve.by_cap, &CurvePoint::setting, cap);
  if (ceiling >= 1) return capped;
  CurvePoint slowed;
  if (curve.by_clock.empty()) {
    const double full_speed = point_where(curve.by_cap, &CurvePoint::setting, 1).speed;
    slowed = point_where(curve.by_cap, &CurvePoint::speed, modelled_ceiling_speed * full_speed);
    slowed.speed = modelled_ceiling_speed;
  } else {
    slowed = along(curve.by_clock, &CurvePoint::setting, ceiling);
  }
  return {0, std::min(capped.speed, slowed.speed), std::min(capped.power, slowed.power)};
}

}  // namespace

CurvePoint point_where(const std::vector<CurvePoint>& points, double CurvePoint::*key,
                       double value) {
  const auto above = std::ranges::upper_bound(points, value, {}, key);
  if (above == points.begin()) return points.front();
  if (above == points.end()) return points.back();
  const CurvePoint& low = *std::prev(above);
  const CurvePoint& high = *above;
  const double share = (value - low.*key) / (high.*key - low.*key);
  return {std::lerp(low.setting, high.setting, share), std::lerp(low.speed, high.speed, share),
          std::lerp(low.power, high.power, share)};
}

OperatingPoint PowerCurve::operate(Work work, const Throttle& throttle) const {
  const double cap = std::min(throttle.cap.value_or(limit) / limit, 1.0);
  const double ceiling =
      std::clamp(throttle.clock.value_or(top_clock) / top_clock, slowest_clock, 1.0);
  CurvePoint point = modelled(shape, work, cap, ceiling);
  const Frequency clock = point.setting * top_clock;
  if (measured) {
    const MeasuredCurve& own = work == Work::compute_bound ? measured->compute : measured->memory;
    if (!own.by_cap.empty() || !own.by_clock.empty()) {
      point = looked_up(own, cap, ceiling, modelled(shape, work, 1, ceiling).speed);
    }
  }
  return {.speed = point.speed, .power = point.power * limit, .clock = clock};
}

}  // namespace joulepod
