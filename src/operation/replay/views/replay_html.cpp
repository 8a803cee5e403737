#include "base/formats/chart.hpp"
#include "base/formats/html.hpp"
#include "base/formats/human.hpp"
#include "model/site/site_views.hpp"
#include "operation/replay/views/replay_views.hpp"

namespace joulepod {
namespace {

/// A scenario's power over that of the trace as it ran, with its budget or the grid that it
/// follows.
std::string scenario_chart(const ReplayView& view, const ScenarioResult& result) {
  const StepSeries& before = view.replay.as_it_ran().schedule.it_watts;
  const StepSeries& after = result.schedule.it_watts;
  const Scenario& scenario = result.scenario;
  Period period{before.period().begin, std::max(before.period().end, after.period().end)};
  // A shift of some hours cannot be seen across months.
  const bool excerpt = scenario.clean_starts && period.length() > 14 * units::day;
  if (excerpt) {
    const Instant middle = floor_to(period.begin + period.length() / 2, units::day);
    period = {middle, middle + 7 * units::day};
  }
  TimeChart chart(period, "Simulated IT power over time: " + scenario_title(scenario));
  const Axis axis =
      Axis::covering("IT power (kW), averaged to fit", 0,
                     std::max({result.peak, view.replay.as_it_ran().peak}) / units::kW);
  const Axis watts{axis.title, 1000 * axis.low, 1000 * axis.high, 1000 * axis.step};
  chart.left_axis(axis);
  chart.steps(before, before.period(), watts, {.tone = "muted", .filled = true});
  chart.steps(after, after.period(), watts, {.tone = "a"});
  chart.legend("a", scenario_title(scenario));
  chart.legend("muted", "As it ran");
  if (scenario.budget && *scenario.budget / units::W <= watts.high) {
    const std::string_view tone = scenario.clean_starts ? "muted" : "b";
    chart.steps({{period.begin, period.end}, {*scenario.budget / units::W}}, period, watts,
                {.tone = tone, .dashed = true});
    chart.legend(tone, "Limit of " + format(*scenario.budget) + ", dashed");
  }
  if (scenario.clean_starts && view.site.grid) {
    const StepSeries grid = view.site.grid->g_per_kwh.over(period);
    const Axis intensity = Axis::covering("Grid (g/kWh)", 0, std::ranges::max(grid.values()));
    chart.right_axis(intensity, "b");
    chart.steps(grid, period, intensity, {.tone = "b"});
    chart.legend("b", "Grid intensity");
  }
  return html::section(scenario_title(scenario) + (excerpt ? ": a week from the middle" : ""),
                       chart.html());
}

}  // namespace

std::string replay_html(const ReplayView& view, const Warnings& warnings) {
  const ScenarioResult& asked = view.replay.asked();
  const Footprint& total = asked.footprint;
  std::string charts;
  for (std::size_t i = 1; i < view.replay.results.size(); ++i)
    charts += scenario_chart(view, view.replay.results[i]);
  const std::string title = "Replay of " + view.trace.name;
  return html::page(
      title,
      html::element("h1", title) + html::element("p", replay_headline(view), "lead") +
          html::cards(
              {{"Facility energy", format(total.facility), fmt::format("PUE {:.2f}", total.pue())},
               {"Carbon (CO2e)", format(total.carbon), "from electricity"},
               {"Peak IT power", format(asked.peak),
                asked.scenario.budget ? "budget " + format(asked.scenario.budget) : "no budget"},
               {"Mean wait", format(asked.mean_wait),
                fmt::format("{} missed deadlines", asked.missed_deadlines)}}) +
          html::element("p", "Every figure is simulated, and every time is in UTC.", "soft") +
          html::section("Scenarios",
                        html::table(scenario_sheet(view)) + html::list(replay_notes(view))) +
          charts +
          html::section("Assumptions and sources",
                        html::table(replay_sources(view)) + html::list(warnings)));
}

}  // namespace joulepod
