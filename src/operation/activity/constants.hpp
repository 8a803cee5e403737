#pragma once

#include "base/core/quantity.hpp"

namespace joulepod {

/// catalog/activity.toml says what each is, and where it comes from.
struct ActivityConstants {
  double quiet = 0;
  double busy = 0;
  double no_traffic = 0;
  double no_arithmetic = 0;
  Bandwidth transfer;
  double near_idle = 0;
  Bytes least_of_a_process;
  Bytes least_of_an_unlisted_process;
  double straggler_clock_gap = 0;
  double straggler_held_back = 0;
};

const ActivityConstants& activity_constants();

}  // namespace joulepod
