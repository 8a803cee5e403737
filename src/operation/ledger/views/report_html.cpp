#include "base/formats/chart.hpp"
#include "base/formats/html.hpp"
#include "base/formats/human.hpp"
#include "operation/ledger/views/ledger_views.hpp"
#include "operation/ledger/views/report_views.hpp"

namespace joulepod {
namespace {

constexpr std::size_t most_bars = 12;

StepSeries timeline_of(const Report& report,
                       const std::function<double(const Tally&, Duration)>& value) {
  std::vector<Instant> edges{report.period.begin};
  std::vector<double> values;
  for (const auto& [period, tally] : report.timeline) {
    edges.push_back(period.end);
    values.push_back(value(tally, period.length()));
  }
  return {std::move(edges), std::move(values)};
}

std::string usage_chart(const Report& report) {
  const auto kilowatts = [&](Tally::Sum sum) {
    return timeline_of(report, [sum](const Tally& tally, Duration length) {
      return tally.energy(sum).value_or(Energy{}) / length / units::kW;
    });
  };
  TimeChart chart(report.period, "Power and grid intensity over the period");
  const StepSeries facility = kilowatts(Tally::facility_mj);
  const Axis power = Axis::covering("Mean power (kW)", 0,
                                    std::max(1e-3, 1.1 * std::ranges::max(facility.values())));
  chart.left_axis(power);
  chart.steps(facility, report.period, power, {.tone = "muted", .filled = true});
  chart.steps(kilowatts(Tally::job_mj), report.period, power, {.tone = "a", .filled = true});
  chart.legend("a", "Jobs' IT power");
  chart.legend("muted", "With idling and cooling");
  if (!report.total.tally.mass(Tally::carbon_kg)) return chart.html();

  const StepSeries intensity = timeline_of(report, [](const Tally& tally, Duration /*length*/) {
    return tally[Tally::facility_mj] > 0
               ? tally[Tally::carbon_kg] * 1000 / (tally[Tally::facility_mj] / 3.6e9)
               : 0;
  });
  const Axis grid = Axis::covering("Intensity of what was used (g/kWh)", 0,
                                   std::max(1.0, std::ranges::max(intensity.values())));
  chart.right_axis(grid, "b");
  // The line breaks where nothing was used.
  Instant begin = report.period.begin;
  for (const auto& [period, tally] : report.timeline) {
    if (tally[Tally::facility_mj] > 0) continue;
    chart.steps(intensity, {begin, period.begin}, grid, {.tone = "b"});
    begin = period.end;
  }
  chart.steps(intensity, {begin, report.period.end}, grid, {.tone = "b"});
  chart.legend("b", grid.title);
  return chart.html();
}

std::string group_bars(const Report& report) {
  const bool carbon = report.total.tally.mass(Tally::carbon_kg).has_value();
  const auto bar = [&](const ReportRow& row) {
    const Tally& tally = row.tally;
    return html::Bar{
        printable(row.name), tally[carbon ? Tally::carbon_kg : Tally::facility_mj],
        carbon ? format(tally.mass(Tally::carbon_kg)) : format(tally.energy(Tally::facility_mj)),
        row.is_remainder ? "muted" : "a"};
  };
  std::vector<const ReportRow*> rows;
  rows.reserve(report.rows.size());
  for (const ReportRow& row : report.rows) rows.push_back(&row);
  if (carbon) {
    std::ranges::stable_sort(rows, std::greater{},
                             [](const ReportRow* row) { return row->tally[Tally::carbon_kg]; });
  }
  std::vector<html::Bar> bars;
  ReportRow others{.name = "(others)", .is_remainder = true};
  for (const ReportRow* row : rows) {
    if (bars.size() < most_bars) {
      bars.push_back(bar(*row));
    } else {
      others.tally.add(row->tally);
    }
  }
  if (rows.size() > most_bars) bars.push_back(bar(others));
  return html::bars(bars);
}

}  // namespace

std::string report_html(const Report& report, const Warnings& warnings) {
  const Tally& total = report.total.tally;
  const std::string title = "Energy and carbon report";
  const std::string& site = report.sources.front().site;
  std::vector<std::string> notes = report_notes(report);
  notes.insert(notes.end(), warnings.begin(), warnings.end());
  std::string body =
      html::element("h1", title) +
      html::element("p", (site.empty() ? "" : site + ", ") + report_title(report), "soft");
  std::string meters_html;
  for (const TitledSheet& each : site_sheets(report))
    meters_html += html::section(each.title, html::table(each.sheet));
  if (total[Tally::rows] == 0)
    return html::page(title,
                      body + html::element("p", "No usage is recorded for this period.", "lead") +
                          html::list(notes) + meters_html);

  const auto pue = total.share_of_it(Tally::facility_mj);
  body += html::cards(
      {{"Carbon (CO2e)", format(total.mass(Tally::carbon_kg)),
        fmt::format("{} basis", name_of(report.sources.front().basis.value_or(Basis::unstated)))},
       {"Facility energy", format(total.energy(Tally::facility_mj)),
        pue ? fmt::format("mean PUE {:.2f}", *pue) : ""},
       {"Jobs", format_count(static_cast<double>(report.total.jobs)),
        format_number(total[Tally::job_gpu_s] / 3600) + " GPU-hours"},
       {"Idle", format_known_share(total.share_of_it(Tally::idle_mj)), "of IT energy"},
       {"Measured", format_known_share(total.share_of_it(Tally::measured_mj)),
        total[Tally::simulated_rows] > 0 ? "on simulated GPUs" : "of IT energy"}});
  Sheet rows = report_rows(report, 2000);
  rows.marked_row = static_cast<int>(rows.rows.size()) - 1;
  body += html::list(notes) + meters_html + html::section("Over time", usage_chart(report)) +
          html::section(fmt::format("{} by {}", total.mass(Tally::carbon_kg) ? "Carbon" : "Energy",
                                    grouping_words(report, " and ")),
                        group_bars(report) + "<br>" + html::table(rows)) +
          html::section("Figures", html::table(report_figures(report))) +
          html::section("Factors", html::table(factor_sheet(report.sources)));
  return html::page(title, body);
}

}  // namespace joulepod
