#include "hardware/profile.hpp"

namespace joulepod {
namespace {

/// Steps down from `top` for as long as the work stays within MAX-Q's slowdown.
template <class Q>
Throttle lowest_setting(const PowerCurve& curve, Work work, std::optional<Q> Throttle::*knob, Q top,
                        Q step, Q bottom) {
  Throttle kept;
  for (Q setting = top - step; setting >= bottom; setting -= step) {
    Throttle tried;
    tried.*knob = setting;
    if (1 / curve.operate(work, tried).speed > 1 + max_q_slowdown) break;
    kept = tried;
  }
  return kept;
}

}  // namespace

Throttle throttle_for(Profile profile, const PowerCurve& curve) {
  if (profile == Profile::max_q_training) {
    return lowest_setting(curve, Work::compute_bound, &Throttle::cap, curve.limit, 5 * units::W,
                          curve.lowest_limit);
  }
  if (profile == Profile::max_q_inference) {
    return lowest_setting(curve, Work::memory_bound, &Throttle::clock, curve.top_clock,
                          15 * units::MHz, curve.top_clock / 4);
  }
  return {};
}

}  // namespace joulepod
