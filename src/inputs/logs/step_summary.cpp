#include "inputs/logs/step_summary.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/core/statistics.hpp"

namespace joulepod {

double StepSummary::error() const { return scatter / std::sqrt(kept); }

StepSummary summarise_steps(std::span<const Duration> steps) {
  std::vector<double> seconds(steps.size());
  std::ranges::transform(steps, seconds.begin(), [](Duration step) { return step / units::s; });
  // Of two middle steps this takes the shorter, since the outliers are slow steps.
  const double median = quantile(seconds, 0.5);
  std::vector<double> distances(seconds.size());
  std::ranges::transform(seconds, distances.begin(),
                         [&](double s) { return std::abs(s - median); });
  // Six median absolute deviations are four standard deviations. The floor of 15% is for a few
  // steps, which may lie close together by chance.
  const double reach = std::max(6 * quantile(distances, 0.5), 0.15 * median);
  const auto left_out =
      std::erase_if(seconds, [&](double s) { return std::abs(s - median) > reach; });

  const auto count = static_cast<double>(seconds.size());
  double mean = 0;
  double squares = 0;
  for (const double s : seconds) mean += s / count;
  for (const double s : seconds) squares += (s - mean) * (s - mean);
  return {.mean = mean * units::s,
          .scatter = std::sqrt(squares / std::max(1.0, count - 1)) / mean,
          .kept = static_cast<int>(seconds.size()),
          .left_out = static_cast<int>(left_out)};
}

}  // namespace joulepod
