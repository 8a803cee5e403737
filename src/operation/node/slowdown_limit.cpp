#include "operation/node/slowdown_limit.hpp"

namespace joulepod {

OperatingPoint point_under(const GpuSetting& setting, const PowerCurve& curve, Work work) {
  Throttle throttle = throttle_for(emulation_of(setting.profiles.value_or(NativeIds{})), curve);
  if (setting.limit) throttle.cap = std::min(*setting.limit, throttle.cap.value_or(*setting.limit));
  if (setting.clock) throttle.clock = setting.clock->high;
  return curve.operate(work, throttle);
}

double speed_under(const GpuSetting& setting, const PowerCurve& curve, Work work) {
  return point_under(setting, curve, work).speed;
}

GpuSetting eased_to_limit(GpuSetting setting, double slowdown_limit, Work work,
                          const GpuFacts& gpu) {
  const GpuSetting& baseline = gpu.baseline;
  const PowerCurve curve = gpu.curve();
  const double least_speed = speed_under(baseline, curve, work) / (1 + slowdown_limit);
  const auto is_too_slow = [&](const GpuSetting& tried) {
    return speed_under(tried, curve, work) < least_speed;
  };
  if (!is_too_slow(setting)) return setting;

  // A native profile cannot be applied in part, so a cap takes its place.
  if (setting.profiles != baseline.profiles) {
    setting.profiles = baseline.profiles;
    if (gpu.abilities.power) setting.limit = gpu.abilities.power->lowest;
  }
  const Frequency top_clock = baseline.clock ? baseline.clock->high : curve.top_clock;
  while (setting.clock != baseline.clock &&
         is_too_slow({baseline.limit, baseline.profiles, setting.clock})) {
    setting.clock->high += 15 * units::MHz;
    if (setting.clock->high >= top_clock) setting.clock = baseline.clock;
  }
  while (setting.limit < baseline.limit && is_too_slow(setting))
    setting.limit = std::min(*setting.limit + 5 * units::W, *baseline.limit);
  return setting;
}

}  // namespace joulepod
