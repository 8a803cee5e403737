#pragma once

namespace joulepod {

/// Nine times in ten, a counter's slowdown is within floor + slope · slowdown of the true one.
struct CounterBias {
  double floor = 0;
  double slope = 0;
};

/// catalog/governor.toml says what each is, and where it comes from.
struct GovernorConstants {
  double least_counter = 0;
  double least_coarse_counter = 0;
  double most_scatter = 0;
  double least_share_of_clock_loss = 0;
  double memory_bound_counter = 0;
  double busy = 0;
  double utilisation_rise = 0;
  CounterBias bias;
};

const GovernorConstants& governor_constants();

}  // namespace joulepod
