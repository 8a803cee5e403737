#pragma once

#include <algorithm>
#include <cmath>

#include "sweeps/counter_sweeps.hpp"

namespace joulepod::test {

/// An H100 that draws `watts`, with `sensitivity` of its time following the clock. Its counter is
/// true.
inline CounterSweep made_up_sweep(double watts, double sensitivity, double dram = 0.4) {
  CounterSweep sweep{.gpu = "h100",
                     .limit_watts = 700,
                     .top_mhz = 1980,
                     .dram_scatter = 0.02,
                     .power_scatter = 0.02};
  for (int cap = 200; cap <= 700; cap += 10) {
    const double drawn = std::min<double>(cap, watts);
    const double clock = std::pow((drawn - 100) / (watts - 100), 0.45);
    const double speed = 1 / (sensitivity / clock + 1 - sensitivity);
    sweep.points.push_back({.setting = static_cast<double>(cap),
                            .speed = speed,
                            .watts = drawn,
                            .mhz = 1980 * clock,
                            .dram = dram * speed});
  }
  return sweep;
}

}  // namespace joulepod::test
