#include <algorithm>

#include "formats/chart.hpp"
#include "formats/human.hpp"
#include "views/breakdowns.hpp"
#include "views/views.hpp"

namespace joulepod {
namespace {

std::string summary_cards(const PlanView& view) {
  const PlanOutcome& best = view.plan.recommended;
  const Footprint& a = view.plan.baseline.footprint;
  const Footprint& b = best.footprint;
  const auto against = [](const std::string& change) {
    return change.empty() ? "" : change + " against the baseline";
  };
  std::vector<html::Card> cards{
      {"Carbon (CO2e)", format(b.carbon), against(change_of(a.carbon, b.carbon))},
      {"Facility energy", format(b.facility),
       against(change_of(a.facility.base(), b.facility.base()))},
      {"Duration", format(best.period.length()), "up to " + format(best.option.longest)},
      {"Peak IT power", format(best.peak), fmt::format("mean PUE {:.2f}", b.pue())}};
  if (b.cost)
    cards.push_back(
        {"Cost", format_cost(b.cost, view.request.site), against(change_of(a.cost, b.cost))});
  return html::cards(cards);
}

/// The job's window, but not so much of a long one that the job itself becomes a sliver.
Period shown_period(const PlanView& view) {
  const Goal& goal = view.request.goal;
  const Instant last = std::max(view.plan.baseline.period.end, view.plan.recommended.period.end);
  const Instant roomy = last + std::max(3 * units::day, last - goal.earliest);
  const Instant end = std::max(last, std::min(goal.deadline.value_or(last + 6 * units::h), roomy));
  const Duration margin = (end - goal.earliest) / 60;
  return {goal.earliest - margin, end + margin};
}

/// Facility power in kW, which moves with the weather.
StepSeries facility_power(const PlanOutcome& outcome, const Site& site) {
  std::vector<Instant> edges{outcome.period.begin};
  std::vector<double> values;
  for (const Conditions& stretch : conditions_over(site, outcome.period)) {
    edges.push_back(stretch.period.end);
    values.push_back(footprint(outcome.option.load.mean_power(), site, stretch).facility /
                     stretch.period.length() / units::kW);
  }
  return {std::move(edges), std::move(values)};
}

void draw_signal(TimeChart& chart, const Signal& signal, Period period, const std::string& title) {
  const StepSeries series = signal.over(period);
  const auto [least, most] = std::ranges::minmax(series.values());
  const Axis axis = Axis::covering(title, std::min(0.0, least), most);
  chart.right_axis(axis, "b");
  Instant reached = period.begin;
  std::vector<Period> typical = signal.typical_parts(period);
  if (const auto forecast = signal.forecast_part(period)) typical.push_back(*forecast);
  std::ranges::sort(typical, {}, &Period::begin);
  for (const Period& part : typical) {
    chart.steps(series, {reached, part.begin}, axis, {.tone = "b"});
    chart.steps(series, part, axis, {.tone = "b", .dashed = signal.recording.has_value()});
    reached = part.end;
  }
  chart.steps(series, {reached, period.end}, axis, {.tone = "b"});
  const std::string_view typical_words =
      signal.recording ? ", dashed where forecast or typical" : ", typical profile";
  chart.legend("b", fmt::format("{}{}", title, typical.empty() ? "" : typical_words));
}

std::string timeline(const PlanView& view) {
  const Site& site = view.request.site;
  const Period period = shown_period(view);
  TimeChart chart(period, "The job's power against grid intensity over time");
  const StepSeries baseline = facility_power(view.plan.baseline, site);
  const StepSeries recommended = facility_power(view.plan.recommended, site);
  const Axis power = Axis::covering(
      "Facility power (kW)", 0,
      1.15 * std::max(std::ranges::max(baseline.values()), std::ranges::max(recommended.values())));
  chart.left_axis(power);
  chart.steps(baseline, baseline.period(), power, {.tone = "muted", .filled = true});
  chart.steps(recommended, recommended.period(), power, {.tone = "a", .filled = true});
  chart.legend("a", "Recommended");
  chart.legend("muted", "Baseline");
  if (view.traded() == Objective::cost) {
    draw_signal(chart, site.tariff->per_mwh, period,
                fmt::format("Price ({}/MWh)", site.tariff->currency));
  } else if (site.grid) {
    draw_signal(chart, site.grid->g_per_kwh, period, "Grid intensity (g/kWh)");
  }
  if (view.request.goal.deadline) chart.marker(*view.request.goal.deadline, "Deadline");
  return chart.html();
}

std::string frontier_chart(const PlanView& view) {
  const Plan& plan = view.plan;
  const Site& site = view.request.site;
  const Objective traded = view.traded();
  std::vector<Instant> finishes{plan.baseline.period.end};
  std::vector<double> scores{score(plan.baseline.footprint, traded)};
  for (const PlanOutcome& outcome : plan.frontier) {
    finishes.push_back(outcome.period.end);
    scores.push_back(score(outcome.footprint, traded));
  }
  const auto [first, last] = std::ranges::minmax(finishes);
  const auto [least, most] = std::ranges::minmax(scores);
  const Duration margin = std::max((last - first) / 12, 10 * units::min);
  const Axis axis =
      Axis::covering(traded == Objective::carbon ? "Carbon (kg CO2e)"
                     : traded == Objective::cost ? fmt::format("Cost ({})", site.tariff->currency)
                                                 : "Facility energy (kWh)",
                     least - (most - least) / 20, most);
  TimeChart chart({first - margin, last + margin}, "Each plan's result against its finish time");
  chart.left_axis(axis);
  const int marked = frontier_sheet(view).marked_row;
  for (std::size_t i = 0; i < finishes.size(); ++i) {
    const PlanOutcome& outcome = i == 0 ? plan.baseline : plan.frontier[i - 1];
    const std::string_view tone = i == 0 ? "muted" : static_cast<int>(i) - 1 == marked ? "a" : "b";
    chart.point(
        finishes[i], scores[i], axis, tone, i == 0 ? "" : std::to_string(i),
        fmt::format("{} GPUs, {}: {}", outcome.option.configuration.gpus,
                    name_of(outcome.option.profile), amount_of(outcome.footprint, traded, site)));
  }
  chart.legend("a", "Recommended");
  chart.legend("b", "Other plans, by finish time");
  if (plan.baseline.period != plan.frontier.front().period) chart.legend("muted", "Baseline");
  return chart.html();
}

std::string breakdowns(const PlanView& view) {
  const PlanOutcome& best = view.plan.recommended;
  const auto block = [](const std::string& title, const std::string& body_html) {
    return fmt::format("<div>{}{}</div>\n", html::element("h3", title), body_html);
  };
  std::string body = block("Facility energy: " + format(best.footprint.facility),
                           html::bars(energy_breakdown(best))) +
                     block("One step: " + format(best.option.load.step.total()),
                           html::bars(step_breakdown(best.option)));
  if (const auto& memory = best.option.configuration.memory) {
    body += block(fmt::format("Memory: {} of {}", format(memory->total()),
                              format(view.request.cluster.system.gpu.memory)),
                  html::bars(memory_breakdown(*memory)));
  }
  return fmt::format("<div class=\"columns\">\n{}</div>\n", body) +
         block("Power by phase", html::table(phase_sheet(best.option.load, view.request.cluster)));
}

std::string sources(const PlanView& view, const Warnings& warnings) {
  const SystemSpec& system = view.request.cluster.system;
  Sheet figures{{"Part", "Figure", "Value", "Source"}, "llrl"};
  for (const CatalogEntry* entry :
       std::initializer_list<const CatalogEntry*>{&system.gpu, &system, &system.fabric_switch}) {
    for (const Figure& figure : entry->figures)
      figures.rows.push_back({entry->name, figure.name, figure.value, figure.source});
  }
  return html::table(plan_sources(view)) + html::list(warnings) + "<details>" +
         html::element("summary", "Hardware figures and their sources") + html::table(figures) +
         "</details>\n";
}

}  // namespace

std::string plan_html(const PlanView& view, const Warnings& warnings) {
  const std::string megatron = megatron_command(view);
  const std::string launch =
      html::element("pre", sbatch_command(view)) +
      (megatron.empty() ? ""
                        : html::element("h3", "Megatron flags") + html::element("pre", megatron));
  return html::page(
      "Plan: " + view.request.job.name,
      html::element("h1", view.request.job.name) + html::element("p", plan_subtitle(view), "soft") +
          html::element("p", plan_headline(view), "lead") + html::element("p", plan_timing(view)) +
          summary_cards(view) +
          html::element("p", "Every figure is an estimate, and every time is in UTC.", "soft") +
          html::section("Power and the grid over time", timeline(view)) +
          html::section("What each lever saves",
                        html::table(lever_sheet(view)) + html::list(plan_notes(view))) +
          html::section("Frontier: what finishing sooner costs",
                        frontier_chart(view) + html::table(frontier_sheet(view))) +
          html::section("Against the baseline", html::table(plan_comparison(view))) +
          html::section("Breakdowns", breakdowns(view)) + html::section("Run it", launch) +
          html::section("Assumptions and sources", sources(view, warnings)) +
          html::element("p", fmt::format("Planned by joulepod on {} UTC.", format_time(view.now)),
                        "soft"));
}

}  // namespace joulepod
