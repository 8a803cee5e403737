#pragma once

#include <string>
#include <vector>

#include "base/core/step_series.hpp"
#include "base/formats/time_zone.hpp"

namespace joulepod {

/// A rate that holds from a time of day until the next step's.
struct DemandStep {
  Duration time_of_day;
  double requests_per_s = 0;
};

/// A day of requests. The last step holds past midnight until the first.
struct Demand {
  /// In rising order.
  std::vector<DemandStep> steps;
  /// Whose clocks the times of day follow.
  TimeZone zone;

  [[nodiscard]] double peak_per_s() const;
  /// Requests a second over the 24 hours from `start`.
  [[nodiscard]] StepSeries day_from(Instant start) const;
};

/// Requests a second, evenly spaced over the day from midnight.
Result<std::vector<DemandStep>> demand_from_rates(const std::vector<std::string>& rates);
/// A table with a time of day and a rate in each row.
Result<std::vector<DemandStep>> read_demand_file(const std::string& path, Warnings& warnings);

}  // namespace joulepod
