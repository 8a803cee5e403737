#pragma once

#include <span>

#include "planning/plan/objective.hpp"
#include "planning/plan/start_search.hpp"

// What a plan must save to be worth the user's time. Any wait and any slower run must save the
// goal's `min_saving`, and long ones must save several times that.
namespace joulepod {

/// A wait must save `min_saving` once for each of these. A deadline offers the time before it, so
/// with one no wait must save more than `min_saving`.
inline constexpr Duration wait_per_min_saving = 6 * units::h;
/// A slower run must save `min_saving` once for each such share that it adds to the fastest.
inline constexpr double slowdown_per_min_saving = 0.25;

/// A share of a tiny job is too little to wait for. So a smaller job than this must save as much as
/// this one would have to, unless the user has offered the time with a deadline or a longest wait.
inline constexpr Energy least_job_for_waits = 25 * units::kWh;

/// The goal by which the waits of a job with that IT energy are judged.
Goal goal_for_waits(Goal goal, Energy it);

/// Whether `score` is below `other` by more than `share` of it.
bool saves(double score, double other, double share);

/// The share that starting so much later must save. It is negative for a start that is sooner.
double saving_for_wait(Duration later, const Goal& goal);
/// The share that running so much longer must save.
double saving_for_longer_run(Duration longer, Duration fastest, const Goal& goal);

/// The one of `improving_starts` up to which waiting pays.
ScoredStart worthwhile_start(std::span<const ScoredStart> improving, const Goal& goal);

}  // namespace joulepod
