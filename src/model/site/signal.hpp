#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/core/step_series.hpp"
#include "base/formats/recording.hpp"
#include "model/site/timetable.hpp"

namespace joulepod {

/// Values that repeat every year: one, one for each month and hour, or one for each hour of a year.
class Pattern {
 public:
  static constexpr std::size_t month_hours = std::size_t{12} * 24;
  static constexpr std::size_t year_hours = std::size_t{365} * 24;

  /// The hours of `values` are on a clock that is `utc_offset` ahead of UTC.
  explicit Pattern(std::vector<double> values = {0}, Duration utc_offset = {})
      : values_(std::move(values)), utc_offset_(utc_offset) {}

  /// Month-by-hour means in UTC. A month with under a week of data borrows the nearest that has
  /// one.
  static Pattern means_of(const std::vector<Recording>& recordings);

  [[nodiscard]] bool constant() const { return values_.size() == 1; }
  [[nodiscard]] const std::vector<double>& values() const { return values_; }
  [[nodiscard]] double at(Instant t) const;
  [[nodiscard]] Instant next_hour(Instant t) const;

 private:
  std::vector<double> values_;
  Duration utc_offset_;
};

/// A value for any date: from a file where that has one, and from a typical pattern elsewhere.
struct Signal {
  std::optional<Recording> recording;
  Pattern typical = Pattern();
  std::string source;
  /// Where the pattern comes from, when there is a recording too.
  std::string typical_source;
  /// From the end of the recording, in place of the pattern. `with_forecast` makes it.
  std::optional<StepSeries> forecast;
  /// In place of all the above, for a value that is known for any date.
  std::shared_ptr<const Timetable> timetable;

  static Signal recorded(Recording recording, const std::string& file);

  [[nodiscard]] StepSeries over(Period period) const;
  /// The parts of `period` that are on a typical pattern. A constant has none.
  [[nodiscard]] std::vector<Period> typical_parts(Period period) const;
  /// The part of `period` that is on the forecast, if any.
  [[nodiscard]] std::optional<Period> forecast_part(Period period) const;
};

}  // namespace joulepod
