#pragma once

#include <array>

#include "base/core/named.hpp"
#include "model/hardware/power_curve.hpp"

namespace joulepod {

enum class Profile { standard, max_p_training, max_p_inference, max_q_training, max_q_inference };

inline constexpr std::array<Named<Profile>, 5> profile_names{{
    {"default", Profile::standard},
    {"max-p-training", Profile::max_p_training},
    {"max-p-inference", Profile::max_p_inference},
    {"max-q-training", Profile::max_q_training},
    {"max-q-inference", Profile::max_q_inference},
}};

inline std::string_view name_of(Profile profile) { return name_in(profile_names, profile); }
inline Result<Profile> parse_profile(std::string_view text) {
  return parse_named(profile_names, text, "profile");
}

constexpr bool is_max_q(Profile profile) {
  return profile == Profile::max_q_training || profile == Profile::max_q_inference;
}

/// The most by which MAX-Q may lengthen the work that it is meant for.
inline constexpr double max_q_slowdown = 0.03;

/// The profile's point on the curve. MAX-Q for training is a cap. For inference it is a clock
/// ceiling, because decoding draws too little for a cap to bind. MAX-P holds nothing back.
/// The slowdown counts from `site_cap`, for a GPU that a site keeps below its limit.
Throttle throttle_for(Profile profile, const PowerCurve& curve, std::optional<Power> site_cap = {});

}  // namespace joulepod
