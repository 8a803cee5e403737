#pragma once

#include "operation/activity/activity.hpp"
#include "operation/activity/busy_clock.hpp"

namespace joulepod {

/// What one of a job's GPUs has done since the job began.
struct GpuUse {
  /// NVML's, on its node.
  int index = 0;
  /// The time for which its activity is known, and the part of that in which it had no process.
  Duration watched;
  Duration empty;
  BusyClock clock;
};

void fields(auto& field, Like<GpuUse> auto& use) {
  field("index", use.index);
  field("watched_s", use.watched);
  field("empty_s", use.empty);
  field("clock", use.clock);
}

/// What one of a job's GPUs is doing now.
struct CurrentActivity {
  Activity activity = Activity::unknown;
  /// How long it has done that, and its mean power in that time.
  Duration lasted;
  Power power;
  /// Over the last few minutes.
  BusyClock clock;
};

void fields(auto& field, Like<CurrentActivity> auto& current) {
  field("activity", current.activity);
  field("lasted_s", current.lasted);
  field("power_w", current.power);
  field("clock", current.clock);
}

}  // namespace joulepod
