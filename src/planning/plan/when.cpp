#include "planning/plan/when.hpp"

#include "base/core/limits.hpp"
#include "base/formats/human.hpp"
#include "planning/plan/start_search.hpp"

namespace joulepod {

Result<StartAdvice> advise_start(Duration duration, Power it, const Site& site, const Goal& goal) {
  TRY(check_objective(goal.objective, site));
  if (duration < units::s || duration > limits::planning_window) {
    return bad_input("the duration must be from 1 s to {}", format(limits::planning_window));
  }
  const Instant latest = latest_start(goal, duration);
  if (latest < goal.earliest) {
    return bad_input("a job of {} cannot finish by {} UTC; the nearest deadline that works is {}",
                     format(duration), format_time(*goal.deadline),
                     format_rfc3339(goal.earliest + ceil_to(duration, units::s)));
  }
  if (goal.power_limit && it > *goal.power_limit) {
    return bad_input("the job's {} is above the power limit of {}", format(it),
                     format(*goal.power_limit));
  }
  Instant best = goal.earliest;
  if (goal.objective != Objective::time) {
    const auto conditions = conditions_over(site, {goal.earliest, latest + duration});
    const StepSeries rate = score_rate(it, site, conditions, goal.objective);
    best = improving_starts(rate, duration, goal.earliest, latest).back().start;
  }
  const auto outcome = [&](Instant start) {
    return Outcome{
        {start, start + duration}, footprint(Load::steady(duration, it), site, start), it};
  };
  return StartAdvice{outcome(goal.earliest), outcome(best), latest};
}

}  // namespace joulepod
