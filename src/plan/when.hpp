#pragma once

#include "plan/objective.hpp"

namespace joulepod {

/// One way and time to run a job, and what it is estimated to cost.
struct Outcome {
  Period period;
  Footprint footprint;
  Power peak;
};

struct StartAdvice {
  /// Started at the earliest time.
  Outcome baseline;
  Outcome recommended;
  Instant latest_start;
};

/// The best start for any job of known duration and steady IT power.
Result<StartAdvice> advise_start(Duration duration, Power it, const Site& site, const Goal& goal);

}  // namespace joulepod
