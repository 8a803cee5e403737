#include "hardware/power_curve.hpp"

#include <algorithm>

namespace joulepod {
namespace {

/// A cap below the static power cannot be met; the GPU then crawls rather than stops.
constexpr double slowest_clock = 0.05;

double power_share(const CurveShape& shape, double demand, double clock) {
  const double above_knee = std::max(0.0, clock - shape.knee) / (1 - shape.knee);
  const double voltage = shape.floor_voltage + (1 - shape.floor_voltage) * above_knee;
  return shape.static_share + (demand - shape.static_share) * clock * voltage * voltage;
}

double highest_clock(const CurveShape& shape, double demand, double cap, double ceiling) {
  const double allowed = shape.cap_fill * cap;
  if (power_share(shape, demand, ceiling) <= allowed) return ceiling;
  double low = slowest_clock;
  double high = ceiling;
  for (int halvings = 0; halvings < 50; ++halvings) {
    const double middle = (low + high) / 2;
    (power_share(shape, demand, middle) <= allowed ? low : high) = middle;
  }
  return low;
}

}  // namespace

OperatingPoint PowerCurve::operate(Work work, const Throttle& throttle) const {
  const bool compute = work == Work::compute_bound;
  const double demand = compute ? shape.compute_demand : shape.memory_demand;
  const double sensitivity = compute ? shape.compute_sensitivity : shape.memory_sensitivity;
  const auto time_at = [&](double clock) { return sensitivity / clock + 1 - sensitivity; };

  const double cap = std::min(throttle.cap.value_or(limit) / limit, 1.0);
  const double ceiling =
      std::clamp(throttle.clock.value_or(top_clock) / top_clock, slowest_clock, 1.0);
  const double clock = highest_clock(shape, demand, cap, ceiling);
  return {.speed = time_at(highest_clock(shape, demand, 1, 1)) / time_at(clock),
          .power = power_share(shape, demand, clock) * limit,
          .clock = clock * top_clock};
}

}  // namespace joulepod
