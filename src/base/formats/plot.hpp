#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/formats/chart.hpp"

namespace joulepod {

/// An axis of a plot, with its ticks.
struct PlotAxis {
  std::string title;
  double low = 0;
  double high = 1;
  bool logarithmic = false;
  std::vector<double> ticks;

  static PlotAxis linear(const Axis& axis);
  /// Logarithmic if the values are positive and span a factor of ten.
  static PlotAxis fitting(std::string title, double least, double most);
  /// From 0 at `low` to 1 at `high`.
  [[nodiscard]] double share(double value) const;
};

/// An SVG chart of one number against another, in the palette of formats/html.
class Plot {
 public:
  struct Position {
    double x = 0;
    double y = 0;
  };
  struct Dot {
    std::string_view tone;
    double radius = 5;
    bool hollow = false;
    std::string label;
    std::string tooltip;
  };

  Plot(std::string description, PlotAxis x, PlotAxis y);

  /// What is drawn from now on is measured on this axis, at the right.
  void switch_to_right_axis(PlotAxis y, std::string_view tone);
  void line(const std::vector<Position>& points, std::string_view tone, bool dashed = false);
  /// A label that would lie on an earlier one is left out.
  void dot(Position at, const Dot& style);
  /// From the foot of the plot, and as wide as most of one unit.
  void column(Position at, std::string_view tone, std::string_view tooltip);
  void legend(std::string_view tone, std::string_view label);

  [[nodiscard]] std::string html() const;

 private:
  [[nodiscard]] Position pixel(Position at) const;

  std::string description_;
  PlotAxis x_;
  PlotAxis y_;
  std::string shapes_;
  std::string legend_;
  std::vector<Position> labels_;
};

}  // namespace joulepod
