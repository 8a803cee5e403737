#include <algorithm>
#include <cmath>

#include "base/formats/heat_map.hpp"
#include "base/formats/html.hpp"
#include "base/formats/human.hpp"
#include "base/formats/plot.hpp"
#include "planning/study/views/study_views.hpp"

namespace joulepod::study {
namespace {

/// The unit in which scores up to some size are drawn.
struct ScoreUnit {
  double size = 1;
  std::string title;

  ScoreUnit(const Findings& findings, double largest) : size(largest >= 2000 ? 1000 : 1) {
    title = findings.by_carbon() ? fmt::format("Carbon ({} CO2e)", size > 1 ? "t" : "kg")
                                 : fmt::format("Facility energy ({})", size > 1 ? "MWh" : "kWh");
  }
};

double hours_of(const Row& row) { return row.job.figures->makespan / units::h; }

std::string job_tooltip(const Space& space, const Row& row) {
  const std::string values = describe(space, row.point, space.all_of(Part::job));
  if (!row.footprint) return values + ": " + row.fault;
  return fmt::format(
      "{}: {}, {}, PUE {:.4f}{}", values, format(row.job.figures->makespan),
      row.footprint->carbon ? format(row.footprint->carbon) : format(row.footprint->facility),
      row.footprint->pue(), row.feasible() ? "" : "; infeasible: " + row.fault);
}

/// PUE is drawn from 1, so that changes show in proportion to the overhead.
void add_pue_line(std::vector<Row> rows, Plot& plot) {
  std::ranges::sort(rows, {}, hours_of);
  std::vector<Plot::Position> line;
  double highest = 1;
  for (const Row& row : rows) {
    line.push_back({hours_of(row), row.footprint->pue()});
    highest = std::max(highest, row.footprint->pue());
  }
  plot.switch_to_right_axis(PlotAxis::linear(Axis::covering("Mean PUE", 1, 1.03 * highest)), "b");
  plot.line(line, "b", /*dashed=*/true);
  plot.legend("b", "Mean PUE, dashed");
}

/// The two ends, the site's own, and one more between them.
std::vector<const PueCurve*> curves_to_draw(const Findings& findings) {
  const std::vector<PueCurve>& all = findings.pue_curves;
  std::vector<const PueCurve*> chosen;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (i == 0 || i == (all.size() - 1) / 2 || i + 1 == all.size() ||
        all[i].liquid_fraction == findings.reference.liquid_fraction) {
      chosen.push_back(&all[i]);
    }
  }
  return chosen;
}

}  // namespace

std::string lever_bars(const std::vector<Lever>& levers, const Findings& findings) {
  // Ratios multiply, so their logarithms are what add up.
  const auto length = [](const Lever& lever) { return std::log(lever.ratio().value_or(1e3)); };
  double longest = 1e-3;
  for (const Lever& lever : levers) longest = std::max(longest, length(lever));
  std::string body;
  for (const Lever& lever : levers) {
    body += fmt::format(
        "{}<span><i class=\"a\" style=\"width:{:.1f}%\"></i></span>{}{}\n",
        html::element("span", lever.name), 100 * length(lever) / longest,
        html::element("b", ratio_words(lever.ratio()), "r"),
        html::element(
            "span", score_words(lever.least, findings) + " to " + score_words(lever.most, findings),
            "r soft"));
  }
  return fmt::format("<div class=\"bars\">\n{}</div>\n", body);
}

std::string makespan_plot(const Space& space, const Findings& findings) {
  std::vector<Row> all = findings.jobs;
  all.insert(all.end(), findings.schedules.begin(), findings.schedules.end());
  all.push_back(findings.reference);
  const auto [quickest, slowest] = std::ranges::minmax_element(all, {}, hours_of);
  const auto [least, most] = std::ranges::minmax_element(all, {}, &Row::score);
  const ScoreUnit unit(findings, most->score());
  const bool wide = least->score() > 0 && most->score() >= 10 * least->score();
  Plot plot(unit.title + " against makespan, with the mean PUE",
            PlotAxis::fitting("Makespan (h)", hours_of(*quickest), hours_of(*slowest)),
            PlotAxis::fitting(unit.title, wide ? least->score() / unit.size : 0,
                              most->score() / unit.size));
  const auto position = [&](const Row& row) {
    return Plot::Position{hours_of(row), row.score() / unit.size};
  };
  for (const Row& row : findings.jobs)
    plot.dot(position(row), {"muted", 2.5, !row.feasible(), "", job_tooltip(space, row)});
  std::vector<Plot::Position> line(findings.schedules.size());
  std::ranges::transform(findings.schedules, line.begin(), position);
  plot.line(line, "a");
  for (const Row& row : findings.schedules) {
    plot.dot(position(row), {"a", 5, !row.feasible(), std::to_string(*row.job.parallelism),
                             job_tooltip(space, row)});
  }
  if (!line.empty()) plot.legend("a", "The schedules below, by parallelism");
  plot.legend("muted", "Every job of the study; hollow if infeasible");
  add_pue_line(line.size() > 1 ? findings.schedules : all, plot);
  return plot.html();
}

std::string overhead_map(const Space& space, const JobMap& map) {
  const Parameter& down = space.parameters[map.down];
  const Parameter& across = space.parameters[map.across];
  html::HeatMap heat{down.name, across.name};
  for (const Row& row : map.rows.front()) heat.across.push_back(across.text(row.point[map.across]));
  for (const std::vector<Row>& rows : map.rows) {
    heat.down.push_back(down.text(rows.front().point[map.down]));
    std::vector<html::HeatCell>& cells = heat.cells.emplace_back();
    for (const Row& row : rows) {
      html::HeatCell cell{.tooltip = job_tooltip(space, row), .struck = !row.feasible()};
      if (row.job.figures) cell.value = row.job.figures->communication_share;
      cell.text = cell.value ? format_share(*cell.value) : "unknown";
      cells.push_back(std::move(cell));
    }
  }
  return html::heat_map(heat);
}

std::string start_hour_plot(const Findings& findings) {
  const StartHours& hours = findings.start_hours;
  const ScoreUnit unit(findings, hours.scores[hours.worst()]);
  Plot plot(
      unit.title + " by start hour",
      {.title = fmt::format("Start, in hours after {} UTC", format_time(hours.origin)),
       .low = -0.6,
       .high = 23.6,
       .ticks = {0, 3, 6, 9, 12, 15, 18, 21}},
      PlotAxis::linear(Axis::covering(unit.title, 0, hours.scores[hours.worst()] / unit.size)));
  const bool varies = hours.excess().value_or(1) >= 0.0005;
  for (std::size_t hour = 0; hour < hours.scores.size(); ++hour) {
    const bool best = varies && hour == hours.best();
    const bool worst = varies && hour == hours.worst();
    plot.column({static_cast<double>(hour), hours.scores[hour] / unit.size},
                best    ? "a"
                : worst ? "b"
                        : "muted",
                fmt::format("hour {}: {}", hour, score_words(hours.scores[hour], findings)));
  }
  if (varies) {
    plot.legend("a", "Best: " + score_words(hours.scores[hours.best()], findings));
    plot.legend("b", "Worst: " + score_words(hours.scores[hours.worst()], findings));
  }
  return plot.html();
}

std::string pue_plot(const Findings& findings, double target) {
  const std::vector<const PueCurve*> curves = curves_to_draw(findings);
  double highest = target;
  for (const PueCurve* curve : curves)
    highest = std::max(highest, std::ranges::max(curve->samples, {}, &PueCurve::Sample::pue).pue);
  const double coldest = curves.front()->samples.front().dry_bulb_c;
  const double warmest = curves.front()->samples.back().dry_bulb_c;
  PlotAxis temperature =
      PlotAxis::linear(Axis::covering("Outdoor air (\u00b0C)", coldest, warmest));
  Plot plot("PUE by outdoor temperature and liquid fraction", std::move(temperature),
            PlotAxis::linear(Axis::covering("PUE", 1, highest)));
  constexpr std::array<std::string_view, 3> other_tones{"b", "d", "c"};
  std::size_t others = 0;
  for (const PueCurve* curve : curves) {
    const bool own = curve->liquid_fraction == findings.reference.liquid_fraction;
    const std::string_view tone = own ? "a" : other_tones.at(others % other_tones.size());
    if (!own) ++others;
    std::vector<Plot::Position> line;
    line.reserve(curve->samples.size());
    for (const auto& [dry_bulb_c, pue] : curve->samples) line.push_back({dry_bulb_c, pue});
    plot.line(line, tone);
    plot.legend(tone, fmt::format("{:g}% liquid{}", 100 * curve->liquid_fraction,
                                  own ? " (this site)" : ""));
  }
  plot.line({{coldest, target}, {warmest, target}}, "muted", /*dashed=*/true);
  plot.legend("muted", fmt::format("Annual target of {:g}, dashed", target));
  return plot.html();
}

}  // namespace joulepod::study
