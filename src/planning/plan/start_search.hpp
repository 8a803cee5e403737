#pragma once

#include <span>
#include <vector>

#include "planning/plan/objective.hpp"

namespace joulepod {

struct ScoredStart {
  Instant start;
  double score = 0;
};

/// Scores closer than rounding error are equal, so that on a flat grid nothing is worth waiting
/// for.
bool clearly_lower(double score, double other);

/// The score, for each second, of a steady IT power through the conditions.
StepSeries score_rate(Power it, const Site& site, std::span<const Conditions> conditions,
                      Objective objective);

/// Each start from `earliest` to `latest` that beats all before it; the last is the best of all.
/// The score is linear between the starts at which either end of the job meets an edge of the
/// series, so trying only those is exact, and linear in the window.
std::vector<ScoredStart> improving_starts(const StepSeries& rate, Duration duration,
                                          Instant earliest, Instant latest);

}  // namespace joulepod
