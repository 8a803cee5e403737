#include "model/hardware/gpu_views.hpp"

#include "base/formats/human.hpp"

namespace joulepod {

std::string throttle_words(Profile profile, const PowerCurve& curve) {
  const Throttle throttle = throttle_for(profile, curve);
  if (throttle.cap) return fmt::format("a {} cap", format(*throttle.cap));
  if (throttle.clock) return fmt::format("a {} ceiling", format(*throttle.clock));
  return "the GPU's own limits";
}

std::string profile_words(Profile profile, const PowerCurve& curve) {
  return fmt::format("{}: {}", name_of(profile), throttle_words(profile, curve));
}

std::string curve_words(const GpuSpec& gpu) {
  if (gpu.curve.measured) return fmt::format("fitted to the site's own sweeps of {}", gpu.name);
  return gpu.curve_extrapolated
             ? fmt::format("extrapolated, as no large model has a power sweep on {}", gpu.name)
             : fmt::format("fitted to measured sweeps of {}", gpu.name);
}

}  // namespace joulepod
