#pragma once

#include "model/site/footprint.hpp"

namespace joulepod {

/// One way and time to run a job, and what it is estimated to cost.
struct Outcome {
  Period period;
  Footprint footprint;
  Power peak;
};

/// A saving below this share is far inside the estimate's own error.
inline constexpr double negligible_saving = 0.005;

}  // namespace joulepod
