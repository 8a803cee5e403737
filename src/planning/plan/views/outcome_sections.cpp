#include "planning/plan/views/outcome_sections.hpp"

#include <cmath>

#include "base/formats/human.hpp"
#include "model/hardware/gpu_views.hpp"

namespace joulepod {

std::string amount_of(const Footprint& footprint, Objective objective, const Site& site) {
  if (objective == Objective::carbon) return format(footprint.carbon) + " CO2e";
  if (objective == Objective::cost) return format_cost(footprint.cost, site);
  return format(footprint.facility);
}

std::string start_words(const Outcome& recommended, const Goal& goal, Instant now,
                        bool sentence_goes_on) {
  const Instant start = recommended.period.begin;
  if (start == now) return "Start now";
  if (start == goal.earliest)
    return fmt::format("Start now, at the earliest time ({} UTC){}", format_time(start),
                       sentence_goes_on ? "," : "");
  return fmt::format("Start {} UTC", format_time(start));
}

std::string saving_words(const Outcome& baseline, const Outcome& recommended, const Goal& goal,
                         const Site& site) {
  const Objective traded = traded_for_time(goal.objective, site);
  const double before = score(baseline.footprint, traded);
  const double after = score(recommended.footprint, traded);
  const std::string amount = amount_of(recommended.footprint, traded, site);
  if (before <= 0)
    return fmt::format("{}, against {} for the baseline", amount,
                       amount_of(baseline.footprint, traded, site));
  const double saving = 1 - after / before;
  if (std::abs(saving) < 0.0005) return amount + ", the same as the baseline";
  return fmt::format("{}, {} {} than the baseline", amount, format_share(std::abs(saving)),
                     saving > 0 ? "less" : "more");
}

std::vector<std::string> start_notes(const Outcome& at_once, const Outcome& recommended,
                                     Instant latest_start, const Goal& goal, const Site& site) {
  std::vector<std::string> notes;
  const Instant start = recommended.period.begin;
  if (goal.objective != Objective::time) {
    const double unshifted = score(at_once.footprint, goal.objective);
    const double saved = unshifted - score(recommended.footprint, goal.objective);
    if (start == goal.earliest) {
      notes.emplace_back(latest_start > start
                             ? "Start now: waiting saves nothing within the window."
                             : "Start now: the deadline leaves no time to wait.");
    } else if (saved < negligible_saving * std::abs(unshifted)) {
      notes.emplace_back("Waiting saves next to nothing here, so you may as well start now.");
    }
    if (start == latest_start && start != goal.earliest) {
      notes.emplace_back(
          "The best start is the last that the window allows, so the window cut the search "
          "short; a later deadline may save more.");
    }
    if (!goal.deadline) {
      notes.push_back(
          fmt::format("With no deadline, the start may slip by up to {}; give one to change that.",
                      format(wait_without_deadline)));
    }
  }
  const Period used{goal.earliest, recommended.period.end};
  const std::vector<std::string> on_data = data_notes(site, used);
  notes.insert(notes.end(), on_data.begin(), on_data.end());
  return notes;
}

Sheet lever_sheet(const PlanLevers& levers, const std::array<std::string, 3>& choices,
                  Objective traded, const Site& site) {
  const double whole = std::abs(score(levers.front().before.footprint, traded));
  Sheet sheet{{"Lever", "Saves", "Of baseline", "Choice"}, "lrrl"};
  for (const PlanLever& lever : levers) {
    const double saved =
        score(lever.before.footprint, traded) - score(lever.after.footprint, traded);
    const Footprint as_amount{
        .facility = saved * units::kWh, .carbon = saved * units::kg, .cost = saved * units::money};
    sheet.rows.push_back({std::string(lever.label),
                          saved == 0 ? "nothing" : amount_of(as_amount, traded, site),
                          saved == 0 || whole == 0 ? "" : format_share(saved / whole),
                          choices.at(sheet.rows.size())});
  }
  return sheet;
}

std::string wait_words(const Outcome& recommended, const Goal& goal) {
  const Duration wait = recommended.period.begin - goal.earliest;
  return wait > Duration{} ? "wait " + format(wait) : "start now";
}

std::string timing_words(const Outcome& recommended, Duration shortest, Duration longest,
                         const Goal& goal) {
  return fmt::format(
      "It takes about {} (80% range: {} to {}). At the slow end it finishes {} UTC{}.",
      format(recommended.period.length()), format(shortest), format(longest),
      format_time(recommended.period.begin + longest),
      goal.deadline ? "; the deadline is " + format_time(*goal.deadline) : "");
}

Sheet sources_sheet(const std::vector<std::vector<std::string>>& own, const GpuSpec& gpu,
                    const std::optional<std::string>& calibration, const Site& site) {
  Sheet sheet{.align = "ll", .rows = own};
  sheet.rows.push_back(
      {"GPU power", "estimated from a power-speed curve that is " + curve_words(gpu)});
  if (calibration)
    sheet.rows.push_back(
        {"Calibration", "the site's own measurements in " + printable(*calibration)});
  const Sheet of_site = site_sources(site);
  sheet.rows.insert(sheet.rows.end(), of_site.rows.begin(), of_site.rows.end());
  return sheet;
}

std::string calibration_text_line(const std::optional<std::string>& calibration) {
  if (!calibration) return "";
  return wrapped(
      fmt::format("Calibrated with the site's own measurements in {}.", printable(*calibration)));
}

std::string sbatch_command(std::vector<std::string> options, bool later, std::string script) {
  options.insert(options.begin(), later ? "TZ=UTC sbatch" : "sbatch");
  options.push_back(std::move(script));
  return wrapped_command(options);
}

}  // namespace joulepod
