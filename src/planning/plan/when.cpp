#include "planning/plan/when.hpp"

#include "base/core/limits.hpp"
#include "base/formats/human.hpp"
#include "planning/plan/refusal.hpp"
#include "planning/plan/start_search.hpp"
#include "planning/plan/threshold.hpp"

namespace joulepod {

Result<StartAdvice> advise_start(Duration duration, Power it, const Site& site, const Goal& goal) {
  TRY(check_objective(goal.objective, site));
  if (duration < units::s || duration > limits::planning_window) {
    return bad_input("the duration must be from 1 s to {}", format(limits::planning_window));
  }
  const Instant latest = latest_start(goal, duration);
  if (latest < goal.earliest) {
    return bad_input("a job of {} cannot finish by {} UTC; {}", format(duration),
                     format_time(*goal.deadline), nearest_deadline_words(duration, goal));
  }
  if (goal.power_limit && it > *goal.power_limit) {
    return bad_input(
        "the job's {} is above the power limit of {}; the nearest limit that works is {}",
        format(it), format(*goal.power_limit), power_limit_words(it));
  }
  const auto conditions = conditions_over(site, {goal.earliest, latest + duration});
  const StepSeries rate = score_rate(it, site, conditions, traded_for_time(goal.objective, site));
  const std::vector<ScoredStart> starts = improving_starts(rate, duration, goal.earliest, latest);
  const auto outcome = [&](Instant start) {
    return Outcome{
        {start, start + duration}, footprint(Load::steady(duration, it), site, start), it};
  };
  const ScoredStart worthwhile = worthwhile_start(starts, goal_for_waits(goal, it * duration));
  return StartAdvice{outcome(goal.earliest), outcome(worthwhile.start),
                     outcome(starts.back().start), latest};
}

}  // namespace joulepod
