#pragma once

#include <vector>

#include "base/core/quantity.hpp"

namespace joulepod {

struct LoadSegment {
  Duration duration;
  Power power;
};

/// IT power over time, as segments that follow one another from the job's start.
/// Phases far shorter than any grid or weather interval appear as their mean.
struct Load {
  std::vector<LoadSegment> segments;

  static Load steady(Duration duration, Power power) { return {{{duration, power}}}; }

  [[nodiscard]] Duration duration() const {
    Duration total;
    for (const LoadSegment& segment : segments) total += segment.duration;
    return total;
  }
};

}  // namespace joulepod
