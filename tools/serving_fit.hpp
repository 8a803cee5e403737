#pragma once

#include <string>
#include <vector>

#include "planning/serving/runs.hpp"

// Fits the inference constants to runs, and predicts runs that a fit has not seen.
namespace joulepod {

using InferenceRuns = std::vector<InferenceRun>;

/// Fits time, then its tail, then power.
ServingConstants fit_serving(ServingConstants priors, const InferenceRuns& runs);

/// A run's measurements over what constants make of it.
struct ServingScore {
  const InferenceRun* run = nullptr;
  double batch = 0;
  bool fits = true;
  double time = 1;
  std::optional<double> energy;
  std::optional<double> p90;
  std::optional<double> p99;
  /// Set by `score_without_each_family`, from the other families' errors.
  ServingRanges ranges;
};

ServingScore score_of(const InferenceRun& run, const ServingConstants& constants);
/// Scores each family of `scored` with constants that were fitted to the rest of `all`.
std::vector<ServingScore> score_without_each_family(const ServingConstants& priors,
                                                    const InferenceRuns& scored,
                                                    const InferenceRuns& all);
ServingRanges ranges_of(const std::vector<ServingScore>& scores);

/// The tables of docs/accuracy.md.
std::string serving_report(const std::vector<ServingScore>& held_out,
                           const ServingConstants& constants);

}  // namespace joulepod
