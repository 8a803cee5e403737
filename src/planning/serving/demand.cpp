#include "planning/serving/demand.hpp"

#include <algorithm>

namespace joulepod {

double Demand::peak_per_s() const {
  return std::ranges::max(steps, {}, &DemandStep::requests_per_s).requests_per_s;
}

StepSeries Demand::day_from(Instant start) const {
  const Instant end = start + units::day;
  std::vector<Instant> edges{start};
  std::vector<double> rates{steps.back().requests_per_s};
  // A zone's date is at most a day from UTC's.
  for (int day = -2; day <= 2; ++day) {
    for (const auto& [time_of_day, rate] : steps) {
      const auto shown =
          zone.when_clocks_show(floor_to(start, units::day) + day * units::day + time_of_day);
      if (!shown || shown->first >= end) continue;
      if (shown->first > edges.back()) {
        edges.push_back(shown->first);
        rates.push_back(rate);
      } else {
        rates.back() = rate;
      }
    }
  }
  edges.push_back(end);
  return {std::move(edges), std::move(rates)};
}

}  // namespace joulepod
