#include "base/formats/chart.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/formats/html.hpp"
#include "base/formats/svg.hpp"

namespace joulepod {
namespace {

using svg::bottom;
using svg::grid_line;
using svg::left;
using svg::right;
using svg::text_at;
using svg::top;

constexpr int most_steps = 400;

double y_of(double value, const Axis& axis) {
  return bottom - (value - axis.low) / (axis.high - axis.low) * (bottom - top);
}

}  // namespace

Axis Axis::covering(std::string title, double least, double most) {
  const double span = std::max({most - least, std::abs(most) / 100, 1e-6});
  const double decade = std::pow(10.0, std::floor(std::log10(span / 5)));
  double step = 10 * decade;
  for (const double multiple : {5, 2, 1}) {
    if (span / (multiple * decade) <= 6) step = multiple * decade;
  }
  return {std::move(title), std::floor(least / step) * step, (std::floor(most / step) + 1) * step,
          step};
}

TimeChart::TimeChart(Period period, std::string description)
    : period_(period), description_(std::move(description)) {
  time_axis();
}

double TimeChart::x_of(Instant t) const {
  return left + (t - period_.begin) / period_.length() * (right - left);
}

void TimeChart::time_axis() {
  Duration step = ceil_to(period_.length() / 8, units::day);
  for (const double minutes : {720, 360, 180, 120, 60, 30, 10, 1}) {
    if (period_.length() / (minutes * units::min) <= 10) step = minutes * units::min;
  }
  std::string last_day;
  for (Instant t{ceil_to(period_.begin.since_epoch, step)}; t <= period_.end; t = t + step) {
    const CivilTime civil = to_civil(t);
    const std::string day = format_day(t);
    shapes_ += grid_line(x_of(t), top, x_of(t), bottom);
    const bool daily = step >= units::day;
    shapes_ += text_at(x_of(t), bottom + 18, "middle", "axis",
                       daily ? day : fmt::format("{:02}:{:02}", civil.hour, civil.minute));
    if (!daily && day != last_day) shapes_ += text_at(x_of(t), bottom + 35, "middle", "axis", day);
    last_day = day;
  }
}

void TimeChart::left_axis(const Axis& axis) {
  shapes_ += text_at(0, 14, "start", "axis", axis.title);
  for (const double tick : svg::ticks_of(axis)) {
    shapes_ += grid_line(left, y_of(tick, axis), right, y_of(tick, axis)) +
               text_at(left - 8, y_of(tick, axis) + 4, "end", "axis", fmt::format("{:g}", tick));
  }
}

void TimeChart::right_axis(const Axis& axis, std::string_view tone) {
  shapes_ += text_at(svg::width, 14, "end", tone, axis.title);
  for (const double tick : svg::ticks_of(axis)) {
    shapes_ += text_at(right + 8, y_of(tick, axis) + 4, "start", tone, fmt::format("{:g}", tick));
  }
}

void TimeChart::steps(const StepSeries& series, Period part, const Axis& axis, Stroke stroke) {
  part = part.clipped_to(period_);
  if (part.empty()) return;
  std::string path;
  for (Instant t = part.begin; t < part.end;) {
    const Instant edge = series.step(series.index_at(t)).end;
    const Instant next = std::min(part.end, std::max(edge, t + period_.length() / most_steps));
    const double y = y_of(series.integral({t, next}) / ((next - t) / units::s), axis);
    path += path.empty() && !stroke.filled ? fmt::format("M{:.1f} {:.1f}", x_of(t), y)
                                           : fmt::format("V{:.1f}", y);
    path += fmt::format("H{:.1f}", x_of(next));
    t = next;
  }
  if (stroke.filled)
    path = fmt::format("M{:.1f} {:.1f}{}V{:.1f}", x_of(part.begin), y_of(0, axis), path,
                       y_of(0, axis));
  shapes_ += fmt::format(
      "<path class=\"{}\" d=\"{}\" stroke=\"currentColor\" stroke-width=\"2\" fill=\"{}\" "
      "fill-opacity=\"0.22\"{}/>\n",
      stroke.tone, path, stroke.filled ? "currentColor" : "none",
      stroke.dashed ? " stroke-dasharray=\"4 3\"" : "");
}

void TimeChart::point(Instant t, double value, const Axis& axis, std::string_view tone,
                      std::string_view label, std::string_view tooltip) {
  const double y = y_of(value, axis);
  shapes_ += fmt::format(
      "<circle class=\"{}\" cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"6\" "
      "fill=\"currentColor\">{}</circle>\n",
      tone, x_of(t), y, html::element("title", tooltip));
  if (!label.empty()) shapes_ += text_at(x_of(t) + 8, y - 8, "start", tone, label);
}

void TimeChart::marker(Instant t, std::string_view label) {
  if (t > period_.end) return;
  shapes_ += fmt::format(
                 "<path class=\"axis\" d=\"M{:.1f} {}V{}\" stroke=\"currentColor\" "
                 "stroke-dasharray=\"2 3\"/>\n",
                 x_of(t), top, bottom) +
             text_at(x_of(t) - 5, top + 14, "end", "axis", label);
}

void TimeChart::legend(std::string_view tone, std::string_view label) {
  legend_ += svg::legend_entry(tone, label);
}

std::string TimeChart::html() const { return svg::figure(description_, shapes_, legend_); }

}  // namespace joulepod
