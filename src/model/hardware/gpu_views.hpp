#pragma once

#include <string>

#include "model/hardware/catalog.hpp"
#include "model/hardware/profile.hpp"

namespace joulepod {

/// "a 640 W cap" or "the GPU's own limits".
std::string throttle_words(Profile profile, const PowerCurve& curve);
/// "max-q-training: a 640 W cap"
std::string profile_words(Profile profile, const PowerCurve& curve);
/// Where the GPU's power-speed curve comes from: "fitted to measured sweeps of a100-80gb".
std::string curve_words(const GpuSpec& gpu);

}  // namespace joulepod
