#include "operation/waste/views/waste_views.hpp"

#include "base/formats/html.hpp"
#include "base/formats/human.hpp"
#include "base/formats/sheet.hpp"
#include "operation/activity/views/activity_views.hpp"
#include "operation/ledger/views/ledger_views.hpp"

namespace joulepod {
namespace {

struct WasteSection {
  std::string title;
  Sheet sheet;
};

bool has_prices(const WasteReport& report) { return report.sources.front().price.has_value(); }

/// GPU-hours, facility energy, carbon and, where the site has prices, cost.
void add_figure_cells(const Tally& tally, bool is_none, const WasteReport& report,
                      std::vector<std::string>& cells) {
  const FiledFigures figures = waste_figures(tally, is_none, report);
  const auto in = [](std::optional<double> amount, auto unit) {
    return amount ? format(*amount * unit) : "unknown";
  };
  cells.push_back(tally[Tally::rows] > 0 || is_none ? format_number(figures.gpu_hours) : "unknown");
  cells.push_back(in(figures.facility_energy_kwh, units::kWh));
  cells.push_back(in(figures.carbon_kg, units::kg));
  if (has_prices(report)) cells.push_back(figures.cost ? format_number(*figures.cost) : "unknown");
}

Sheet sheet_with_figures(std::vector<std::string> header, std::string_view align,
                         const WasteReport& report) {
  header.insert(header.end(), {"GPU-hours", "Energy", "Carbon"});
  if (has_prices(report))
    header.push_back(printable(report.sources.front().currency.value_or("Cost")));
  return {.header = std::move(header), .align = align};
}

std::vector<std::string> ranked_cells(std::vector<std::string> cells, const WasteRow& row,
                                      const WasteReport& report) {
  cells.emplace_back(name_in(activity_names, row.cause()));
  cells.push_back(report.is_now
                      ? fmt::format("{} of {}", row.current.wasted_gpus(), row.current.all_gpus())
                      : format_share(row.wasted_share()));
  if (report.is_now) cells.push_back(format(row.current.longest_waste));
  add_figure_cells(row.wasted, /*is_none=*/false, report, cells);
  return cells;
}

std::vector<std::string> ranked_headings(std::vector<std::string> header,
                                         const WasteReport& report) {
  header.insert(header.end(), {"Cause", report.is_now ? "GPUs" : "Wasted"});
  if (report.is_now) header.emplace_back("For");
  return header;
}

WasteSection job_section(const WasteReport& report) {
  Sheet sheet =
      sheet_with_figures(ranked_headings({"Job", "User", "Account"}, report), "llllrrrrrr", report);
  for (const WastefulJob& job : report.jobs)
    sheet.rows.push_back(
        ranked_cells({printable(job.name), printable(job.owner.user), printable(job.owner.account)},
                     job, report));
  const bool has_all = report.jobs.size() >= report.wasteful_jobs;
  return {has_all
              ? "Jobs"
              : fmt::format("The worst {} of {} jobs", report.jobs.size(), report.wasteful_jobs),
          std::move(sheet)};
}

WasteSection owner_section(const std::string& heading, const std::vector<WasteRow>& rows,
                           const WasteReport& report) {
  Sheet sheet = sheet_with_figures(ranked_headings({heading}, report), "llrrrrrr", report);
  for (const WasteRow& row : rows)
    sheet.rows.push_back(ranked_cells({printable(row.name)}, row, report));
  return {heading + 's', std::move(sheet)};
}

WasteSection cause_section(const WasteReport& report) {
  Sheet sheet = sheet_with_figures({"Cause"}, "lrrrr", report);
  if (report.total.wasted[Tally::gpu_s] <= 0) return {};
  for (const auto& [words, activity] : {std::pair{"idle: a process, and no work", Activity::idle},
                                        {"empty: no process", Activity::empty},
                                        {"hung: busy, and moving no data", Activity::hung}}) {
    sheet.rows.push_back({words});
    add_figure_cells(report.causes[activity], /*is_none=*/true, report, sheet.rows.back());
  }
  return {"Causes", std::move(sheet)};
}

WasteSection apart_section(const WasteReport& report) {
  if (report.is_now) return {};
  Sheet sheet = sheet_with_figures({""}, "lrrrr", report);
  for (const auto& [kind, ended] :
       {std::pair{"failed job", &report.failed}, {"timed-out job", &report.timed_out}}) {
    if (ended->jobs == 0) continue;
    sheet.rows.push_back({counted(static_cast<int>(ended->jobs), kind) + ", in full"});
    add_figure_cells(ended->tally, /*is_none=*/true, report, sheet.rows.back());
  }
  if (report.idle_nodes[Tally::rows] > 0) {
    sheet.rows.push_back({"Idle nodes: GPUs with no job"});
    add_figure_cells(report.idle_nodes, /*is_none=*/false, report, sheet.rows.back());
  }
  return {"Counted apart", std::move(sheet)};
}

std::vector<WasteSection> waste_sections(const WasteReport& report,
                                         std::optional<WasteRanking> only) {
  const auto shows = [&](WasteRanking ranking) { return only.value_or(ranking) == ranking; };
  std::vector<WasteSection> sections{cause_section(report)};
  if (shows(WasteRanking::job)) sections.push_back(job_section(report));
  if (shows(WasteRanking::user)) sections.push_back(owner_section("User", report.users, report));
  if (shows(WasteRanking::account))
    sections.push_back(owner_section("Account", report.accounts, report));
  sections.push_back(apart_section(report));
  std::erase_if(sections, [](const WasteSection& section) { return section.sheet.rows.empty(); });
  return sections;
}

std::string waste_period_words(const WasteReport& report) {
  if (report.is_now) return "Right now";
  return fmt::format("{} to {} UTC", format_time(report.period.begin).substr(4),
                     format_time(report.period.end).substr(4));
}

std::string waste_headline(const WasteReport& report) {
  const WasteRow& total = report.total;
  if (!report.knows_activity()) return "what jobs did with their GPUs is unknown";
  if (total.wasted[Tally::gpu_s] <= 0) return "no job's GPU is known to be idle, empty or hung";
  const std::string cost = fmt::format(
      "{} with host and cooling, carbon {}; {}", format(total.wasted.energy(Tally::facility_mj)),
      format(total.wasted.mass(Tally::carbon_kg)), waste_evidence(report));
  if (report.is_now) {
    return fmt::format("{} of the {} that jobs hold are wasted, drawing {}. So far that is {}",
                       total.current.wasted_gpus(), counted(total.current.all_gpus(), "GPU"),
                       format(total.wasted_power), cost);
  }
  return fmt::format("jobs wasted {} GPU-hours, {} of their GPU time. That is {}",
                     format_number(total.wasted[Tally::gpu_s] / 3600),
                     format_share(total.wasted_share()), cost);
}

std::vector<std::string> with_stragglers(std::vector<std::string> notes,
                                         const WasteReport& report) {
  for (const StragglingJob& each : report.stragglers)
    notes.push_back(
        fmt::format("Job {} has a straggler: {}.", each.job_id, describe(each.straggler)));
  if (report.unheld_gpus > 0) {
    notes.push_back(fmt::format("Apart from that, no job holds {}, which draw {}.",
                                counted(*report.unheld_gpus, "GPU"), format(report.unheld_power)));
  }
  return notes;
}

}  // namespace

FiledFigures waste_figures(const Tally& tally, bool is_none, const WasteReport& report) {
  if (tally[Tally::rows] > 0 || !is_none) return tally.figures();
  FiledFigures nothing{.it_energy_kwh = 0, .facility_energy_kwh = 0};
  if (report.sources.front().grid) nothing.carbon_kg = 0;
  if (has_prices(report)) nothing.cost = 0;
  return nothing;
}

std::string_view waste_evidence(const WasteReport& report) {
  if (report.simulated) return name_of(Evidence::simulated);
  const bool saw_none = report.knows_activity() && report.total.wasted[Tally::rows] == 0;
  return name_of(saw_none ? Evidence::measured : report.total.wasted.evidence());
}

std::vector<std::string> waste_notes(const WasteReport& report) {
  std::vector<std::string> notes = tally_notes(report.total.wasted, report.sources);
  const WasteRow& total = report.total;
  const int unknown_gpus = total.current.gpus[Activity::unknown];
  const Duration unknown_time = total.gpu_time[Activity::unknown];
  const Duration known_time =
      total.gpu_time[Activity::working] + total.wasted[Tally::gpu_s] * units::s;
  // A job's first moments can pass before its first sample.
  if (unknown_gpus > 0 || unknown_time > 0.001 * known_time) {
    notes.push_back(
        fmt::format("The activity of {} is unknown, so there may be more waste. It is seen by the "
                    "agent and by run, "
                    "or comes from imported telemetry that has utilisation; MIG and shared GPUs do "
                    "not show it.",
                    report.is_now ? counted(unknown_gpus, "GPU")
                                  : format_number(unknown_time / units::h) + " GPU-hours"));
  }
  if (report.failed.jobs + report.timed_out.jobs > 0) {
    notes.emplace_back(
        "Failed and timed-out jobs may have saved their work, so only their idle, empty and hung "
        "time is in the total.");
  }
  return notes;
}

std::string waste_text(const WasteReport& report, std::optional<WasteRanking> only) {
  std::string text =
      wrapped(fmt::format("{}: {}.", waste_period_words(report), waste_headline(report)));
  for (const WasteSection& section : waste_sections(report, only))
    text += fmt::format("\n{}\n{}", section.title, to_text(section.sheet));
  if (report.total.wasted[Tally::gpu_s] > 0)
    text += '\n' + to_text(factor_sheet(report.sources, FactorRows::grid_and_cooling));
  for (const std::string& note : with_stragglers(waste_notes(report), report))
    text += wrapped(printable(note), "- ", "  ");
  return text;
}

std::string waste_html(const WasteReport& report, std::optional<WasteRanking> only,
                       const Warnings& warnings) {
  const std::string title = "Wasted GPU time";
  const Tally& wasted = report.total.wasted;
  std::vector<std::string> notes = with_stragglers(waste_notes(report), report);
  notes.insert(notes.end(), warnings.begin(), warnings.end());
  std::string body =
      html::element("h1", title) +
      html::element("p", fmt::format("{}: {}.", waste_period_words(report), waste_headline(report)),
                    "soft");
  if (wasted[Tally::gpu_s] > 0) {
    body += html::cards(
        {{"Wasted GPU-hours", format_number(wasted[Tally::gpu_s] / 3600),
          format_share(report.total.wasted_share()) + " of what jobs held"},
         {"Facility energy", format(wasted.energy(Tally::facility_mj)), "with host and cooling"},
         {"Carbon (CO2e)", format(wasted.mass(Tally::carbon_kg)), "estimated"},
         {"Jobs with waste", format_whole(report.wasteful_jobs), ""}});
  }
  body += html::list(notes);
  for (const WasteSection& section : waste_sections(report, only))
    body += html::section(section.title, html::table(section.sheet));
  return html::page(title,
                    body + html::section("Factors", html::table(factor_sheet(report.sources))));
}

}  // namespace joulepod
