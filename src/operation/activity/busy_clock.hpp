#pragma once

#include <span>
#include <string>

#include "base/formats/record.hpp"
#include "operation/activity/counters.hpp"

namespace joulepod {

/// How fast a GPU was clocked while it was busy, and what held it back.
struct BusyClock {
  /// The time that the means are over.
  Duration busy;
  /// The mean, against its top clock.
  double clock_share = 0;
  /// Of that time.
  double heat_share = 0;
  double limit_share = 0;

  /// A sample that is not busy changes nothing. Busy time further back than `memory` fades.
  void add(const GpuCounters& counters, Frequency top_clock, Duration step,
           std::optional<Duration> memory = {});
};

void fields(auto& field, Like<BusyClock> auto& clock) {
  field("busy_s", clock.busy);
  field("clock_share", clock.clock_share);
  field("heat_share", clock.heat_share);
  field("limit_share", clock.limit_share);
}

struct ClockedGpu {
  std::string_view node;
  int index = 0;
  BusyClock clock;
};

/// The GPU that sets a job's pace, since in a job that synchronises the others wait for it.
struct Straggler {
  std::string node;
  int index = 0;
  Restraint cause = Restraint::none;
  /// The share by which its clock is below its peers'.
  double clock_gap = 0;
  /// How many more are held back as far as to count too.
  int others = 0;
};

/// Of one job's GPUs on all its nodes. Empty unless heat or a limit holds one well below the rest.
std::optional<Straggler> find_straggler(std::span<const ClockedGpu> gpus);

}  // namespace joulepod
