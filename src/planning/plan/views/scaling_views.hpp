#pragma once

#include <string>
#include <vector>

#include "base/formats/json.hpp"
#include "planning/plan/scaling.hpp"

namespace joulepod {

/// Empty, or null, where there are no sizes to compare.
std::string scaling_text(const std::vector<ScalingPoint>& points);
Json scaling_json(const std::vector<ScalingPoint>& points);

}  // namespace joulepod
