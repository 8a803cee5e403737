#pragma once

#include <string>

#include "base/core/time.hpp"

namespace joulepod {

/// The wall clock can be stepped. Within one boot, the uptime cannot.
struct Moment {
  Instant wall;
  Duration uptime;
  std::string boot_id;
};

/// To the millisecond.
Instant wall_clock();
Duration uptime();
/// Finer than `uptime`, whose milliseconds would blur short steps.
Duration stopwatch();
Duration thread_cpu_time();
Moment this_moment();
void pause_for(Duration span);

}  // namespace joulepod
