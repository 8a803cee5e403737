#include "planning/plan/start_search.hpp"

#include <algorithm>
#include <cmath>

namespace joulepod {

bool clearly_lower(double score, double other) {
  return score < other - 1e-9 * std::abs(other) - 1e-12;
}

StepSeries score_rate(Power it, const Site& site, std::span<const Conditions> conditions,
                      Objective objective) {
  std::vector<Instant> edges{conditions.front().period.begin};
  std::vector<double> rates;
  for (const Conditions& stretch : conditions) {
    edges.push_back(stretch.period.end);
    rates.push_back(score(footprint(it, site, stretch), objective) /
                    (stretch.period.length() / units::s));
  }
  return {std::move(edges), std::move(rates)};
}

std::vector<ScoredStart> improving_starts(const StepSeries& rate, Duration duration,
                                          Instant earliest, Instant latest) {
  std::vector<Instant> starts{earliest};
  for (const Duration lead : {Duration{}, duration}) {
    const auto sorted = std::ssize(starts);
    for (const Instant edge : rate.edges()) {
      if (edge - lead > earliest && edge - lead < latest) starts.push_back(edge - lead);
    }
    std::inplace_merge(starts.begin(), starts.begin() + sorted, starts.end());
  }
  starts.push_back(latest);

  std::vector<ScoredStart> improving;
  for (const Instant start : starts) {
    const double total = rate.integral({start, start + duration});
    if (improving.empty() || clearly_lower(total, improving.back().score)) {
      improving.push_back({start, total});
    }
  }
  return improving;
}

}  // namespace joulepod
