#include "model/hardware/profile.hpp"

namespace joulepod {
namespace {

/// Steps down from `top` for as long as the work stays within MAX-Q's slowdown.
template <class Q>
Throttle lowest_setting(const PowerCurve& curve, Work work, std::optional<Q> Throttle::*knob, Q top,
                        Q step, Q bottom, std::optional<Power> site_cap) {
  const double full_speed = curve.operate(work, {site_cap}).speed;
  Throttle kept;
  for (Q setting = top - step; setting >= bottom; setting -= step) {
    Throttle tried{site_cap};
    tried.*knob = setting;
    if (full_speed / curve.operate(work, tried).speed > 1 + max_q_slowdown) break;
    kept.*knob = setting;
  }
  return kept;
}

}  // namespace

Throttle throttle_for(Profile profile, const PowerCurve& curve, std::optional<Power> site_cap) {
  if (profile == Profile::max_q_training) {
    return lowest_setting(curve, Work::compute_bound, &Throttle::cap,
                          site_cap.value_or(curve.limit), 5 * units::W, curve.lowest_limit,
                          site_cap);
  }
  if (profile == Profile::max_q_inference) {
    return lowest_setting(curve, Work::memory_bound, &Throttle::clock, curve.top_clock,
                          15 * units::MHz, curve.top_clock / 4, site_cap);
  }
  return {};
}

}  // namespace joulepod
