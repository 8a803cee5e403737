#include "planning/plan/threshold.hpp"

#include <algorithm>
#include <cmath>

namespace joulepod {

Goal goal_for_waits(Goal goal, Energy it) {
  const bool offers_time = goal.deadline || goal.max_wait;
  if (!offers_time && it > Energy{}) goal.min_saving *= std::max(1.0, least_job_for_waits / it);
  return goal;
}

bool saves(double score, double other, double share) {
  return clearly_lower(score, other - share * std::abs(other));
}

double saving_for_wait(Duration later, const Goal& goal) {
  const double times = later / wait_per_min_saving;
  return goal.min_saving * (goal.deadline ? std::clamp(times, -1.0, 1.0) : times);
}

double saving_for_longer_run(Duration longer, Duration fastest, const Goal& goal) {
  if (longer <= Duration{}) return 0;
  return goal.min_saving * std::max(1.0, longer / fastest / slowdown_per_min_saving);
}

ScoredStart worthwhile_start(std::span<const ScoredStart> improving, const Goal& goal) {
  const ScoredStart at_once = improving.front();
  if (goal.objective == Objective::time) return at_once;
  ScoredStart best = at_once;
  // A job that waits anyway may wait a little longer for a little more.
  for (const ScoredStart& later : improving) {
    if (saves(later.score, best.score, saving_for_wait(later.start - best.start, goal)) &&
        saves(later.score, at_once.score, goal.min_saving)) {
      best = later;
    }
  }
  return best;
}

}  // namespace joulepod
