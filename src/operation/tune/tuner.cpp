#include "operation/tune/tuner.hpp"

#include <algorithm>
#include <cmath>

namespace joulepod {
namespace {

/// Assumed: how far a job's own speed wanders from one probe to the next, as heat builds up.
constexpr double drift_between_probes = 0.001;
/// So that drift shows, the baseline is measured again after this many other probes.
constexpr int probes_between_baselines = 4;

}  // namespace

Result<TuneAdvice> advise(TuneGoal goal, const std::vector<Probe>& probes) {
  goal.drift = drift_between_probes;
  const double probe_error =
      std::hypot(probes.front().step_error, probes.back().step_error, goal.drift);
  const SearchResult found = TRY(search_settings(goal, probes, probe_error));
  TuneAdvice advice{.best = found.best, .next = found.next.value_or(TunedPoint{}).setting};
  const auto is_baseline = [](const Probe& probe) { return !probe.setting; };
  const auto since_baseline =
      std::find_if(probes.rbegin(), probes.rend(), is_baseline) - probes.rbegin();
  // A job that was still warming up at its first probe would make every setting look free.
  const bool unchecked = advice.best.setting && std::ranges::count_if(probes, is_baseline) < 2;
  const auto probes_left = goal.most_probes - std::ssize(probes);
  advice.finished = probes_left <= 0 || (!advice.next && !unchecked);
  if ((since_baseline >= probes_between_baselines && probes_left > 1) ||
      (unchecked && probes_left == 1)) {
    advice.next.reset();
  }
  return advice;
}

}  // namespace joulepod
