#pragma once

#include <span>
#include <vector>

#include "model/hardware/profile.hpp"
#include "planning/plan/objective.hpp"

// Choosing among ways to run a job of fixed size, and when to start it.
namespace joulepod {

/// One way to run a job, reduced to what the choice turns on.
struct Contender {
  int gpus = 0;
  Profile profile = Profile::standard;
  Duration duration;
  /// The slow end of its 80% range, with which a deadline is held.
  Duration longest;
  Power mean_power;
  Power peak_power;
};

/// A contender, by its index, with a start.
struct Pick {
  std::size_t index = 0;
  Period period;
  double score = 0;
};

struct Choice {
  Pick recommended;
  /// A few of the picks that no other beats on both finish time and objective, soonest first.
  std::vector<Pick> frontier;
  /// For each GPU count that can keep the goal, its best pick.
  std::vector<Pick> by_gpu_count;
};

bool within_power_limit(Power peak, const Goal& goal);
bool on_time(Duration longest, const Goal& goal);

/// The indices of those that keep the goal's power limit. Fails, with the nearest limit that works,
/// if none does.
Result<std::vector<std::size_t>> under_power_limit(std::span<const Contender> contenders,
                                                   const Goal& goal);

/// Fails, with the nearest limit or deadline that works, if no contender keeps the goal.
Result<Choice> choose(std::span<const Contender> contenders, const Site& site, const Goal& goal);

}  // namespace joulepod
