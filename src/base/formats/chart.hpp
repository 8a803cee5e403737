#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/core/step_series.hpp"

namespace joulepod {

/// A value axis with round ticks that covers `least` to `most`.
struct Axis {
  std::string title;
  double low = 0;
  double high = 1;
  double step = 1;

  static Axis covering(std::string title, double least, double most);
};

/// An SVG chart over time, in the palette of formats/html. `tone` names one of its colours.
class TimeChart {
 public:
  TimeChart(Period period, std::string description);

  void left_axis(const Axis& axis);
  void right_axis(const Axis& axis, std::string_view tone);

  /// Filled from zero if `filled`; dashed if `dashed`.
  struct Stroke {
    std::string_view tone;
    bool filled = false;
    bool dashed = false;
  };
  /// Draws the series over `part`, averaged where it is finer than the chart can show.
  void steps(const StepSeries& series, Period part, const Axis& axis, Stroke stroke);
  void point(Instant t, double value, const Axis& axis, std::string_view tone,
             std::string_view label, std::string_view tooltip);
  void marker(Instant t, std::string_view label);
  void legend(std::string_view tone, std::string_view label);

  [[nodiscard]] std::string html() const;

 private:
  [[nodiscard]] double x_of(Instant t) const;
  void time_axis();

  Period period_;
  std::string description_;
  std::string shapes_;
  std::string legend_;
};

}  // namespace joulepod
