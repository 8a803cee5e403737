#include "base/formats/plot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/formats/html.hpp"
#include "base/formats/svg.hpp"

namespace joulepod {

PlotAxis PlotAxis::linear(const Axis& axis) {
  return {axis.title, axis.low, axis.high, false, svg::ticks_of(axis)};
}

PlotAxis PlotAxis::fitting(std::string title, double least, double most) {
  if (least <= 0 || most < 10 * least) return linear(Axis::covering(std::move(title), least, most));
  PlotAxis axis{title + ", log scale", least / 1.2, most * 1.2, true};
  const auto multiples = most < 1e3 * least ? std::vector{1, 2, 5} : std::vector{1};
  for (long power = std::lround(std::log10(least)) - 1; power <= std::lround(std::log10(most));
       ++power) {
    for (const int multiple : multiples) {
      const double tick = multiple * std::pow(10.0, power);
      if (tick >= axis.low && tick <= axis.high) axis.ticks.push_back(tick);
    }
  }
  return axis;
}

double PlotAxis::share(double value) const {
  return logarithmic ? std::log(value / low) / std::log(high / low) : (value - low) / (high - low);
}

Plot::Plot(std::string description, PlotAxis x, PlotAxis y)
    : description_(std::move(description)), x_(std::move(x)), y_(std::move(y)) {
  shapes_ = svg::text_at(0, 14, "start", "axis", y_.title) +
            svg::text_at(svg::width / 2, svg::bottom + 38, "middle", "axis", x_.title);
  for (const double tick : x_.ticks) {
    const double at = pixel({tick, y_.low}).x;
    shapes_ += svg::grid_line(at, svg::top, at, svg::bottom) +
               svg::text_at(at, svg::bottom + 18, "middle", "axis", fmt::format("{:g}", tick));
  }
  for (const double tick : y_.ticks) {
    const double at = pixel({x_.low, tick}).y;
    shapes_ += svg::grid_line(svg::left, at, svg::right, at) +
               svg::text_at(svg::left - 8, at + 4, "end", "axis", fmt::format("{:g}", tick));
  }
}

Plot::Position Plot::pixel(Position at) const {
  return {std::lerp(svg::left, svg::right, x_.share(at.x)),
          std::lerp(svg::bottom, svg::top, y_.share(at.y))};
}

void Plot::switch_to_right_axis(PlotAxis y, std::string_view tone) {
  y_ = std::move(y);
  shapes_ += svg::text_at(svg::width, 14, "end", tone, y_.title);
  for (const double tick : y_.ticks) {
    shapes_ += svg::text_at(svg::right + 8, pixel({x_.low, tick}).y + 4, "start", tone,
                            fmt::format("{:g}", tick));
  }
}

void Plot::line(const std::vector<Position>& points, std::string_view tone, bool dashed) {
  std::string path;
  for (const Position& point : points)
    path +=
        fmt::format("{}{:.1f} {:.1f}", path.empty() ? 'M' : 'L', pixel(point).x, pixel(point).y);
  shapes_ += fmt::format(
      "<path class=\"{}\" d=\"{}\" stroke=\"currentColor\" stroke-width=\"2\" fill=\"none\"{}/>\n",
      tone, path, dashed ? " stroke-dasharray=\"5 4\"" : "");
}

void Plot::dot(Position at, const Dot& style) {
  const Position centre = pixel(at);
  shapes_ += fmt::format(
      "<circle class=\"{}\" cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"{}\" stroke=\"currentColor\" "
      "fill=\"currentColor\" fill-opacity=\"{}\">{}</circle>\n",
      style.tone, centre.x, centre.y, style.radius, style.hollow ? 0 : 1,
      html::element("title", style.tooltip));
  const bool crowded = std::ranges::any_of(labels_, [&](const Position& other) {
    return std::abs(other.x - centre.x) < 34 && std::abs(other.y - centre.y) < 14;
  });
  if (style.label.empty() || crowded) return;
  labels_.push_back(centre);
  shapes_ += svg::text_at(centre.x, centre.y - 11, "middle", style.tone, style.label);
}

void Plot::column(Position at, std::string_view tone, std::string_view tooltip) {
  const Position corner = pixel({at.x - 0.4, at.y});
  shapes_ += fmt::format(
      "<rect class=\"{}\" x=\"{:.1f}\" y=\"{:.1f}\" width=\"{:.1f}\" height=\"{:.1f}\" rx=\"2\" "
      "fill=\"currentColor\">{}</rect>\n",
      tone, corner.x, corner.y, pixel({at.x + 0.4, at.y}).x - corner.x, svg::bottom - corner.y,
      html::element("title", tooltip));
}

void Plot::legend(std::string_view tone, std::string_view label) {
  legend_ += svg::legend_entry(tone, label);
}

std::string Plot::html() const { return svg::figure(description_, shapes_, legend_); }

}  // namespace joulepod
