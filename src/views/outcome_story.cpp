#include "views/outcome_story.hpp"

#include <cmath>

#include "formats/human.hpp"

namespace joulepod {
namespace {

std::string_view basis_words(Basis basis) {
  switch (basis) {
    case Basis::direct:
      return "average, direct emissions";
    case Basis::lifecycle:
      return "average, life-cycle emissions";
    case Basis::marginal:
      return "marginal emissions, not for inventories";
    case Basis::unstated:
      break;
  }
  return "basis not stated";
}

void note_unrecorded_parts(std::string_view what, const Signal& signal, Period period,
                           std::vector<std::string>& notes) {
  if (!signal.recording) return;
  if (const auto forecast = signal.forecast_part(period)) {
    notes.push_back(fmt::format(
        "{} is forecast from {} to {} UTC, from the history in {} and its typical profile.", what,
        format_time(forecast->begin), format_time(forecast->end), signal.source));
  }
  const std::vector<Period> parts = signal.typical_parts(period);
  if (parts.empty()) return;
  const Period covered = signal.recording->series.period();
  notes.push_back(fmt::format(
      "{} is on the typical profile from {} to {} UTC{}; {} covers {} to {}.", what,
      format_time(parts.front().begin), format_time(parts.front().end),
      parts.size() > 1 ? fmt::format(" and in {} later stretches", parts.size() - 1) : "",
      signal.source, format_time(covered.begin), format_time(covered.end)));
}

std::string source_words(const Signal& signal) {
  if (!signal.recording) return signal.source;
  return fmt::format("{}; where it has no data, {}{}", signal.source,
                     signal.forecast ? "a forecast just past its end, or else " : "",
                     signal.typical_source);
}

}  // namespace

std::string format_cost(const std::optional<Money>& cost, const Site& site) {
  return cost ? fmt::format("{} {}", format_number(*cost / units::money), site.tariff->currency)
              : "unknown";
}

std::string amount_of(const Footprint& footprint, Objective objective, const Site& site) {
  if (objective == Objective::carbon) return format(footprint.carbon) + " CO2e";
  if (objective == Objective::cost) return format_cost(footprint.cost, site);
  return format(footprint.facility);
}

std::string change_of(std::optional<double> from, std::optional<double> to) {
  if (!from || !to || *from == 0) return "";
  const double change = (*to - *from) / std::abs(*from);
  return (change >= 0.0005 ? "+" : "") + format_share(change);
}

std::string start_words(const Outcome& recommended, const Goal& goal, Instant now) {
  const Instant start = recommended.period.begin;
  if (start == now) return "Start now";
  if (start == goal.earliest)
    return fmt::format("Start now, at the earliest time ({} UTC),", format_time(start));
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

Sheet comparison(const Outcome& baseline, const Outcome& recommended, const Site& site) {
  Sheet sheet{{"Estimated", "Baseline", "Recommended", "Change"}, "lrrr"};
  const Footprint& a = baseline.footprint;
  const Footprint& b = recommended.footprint;
  const auto add = [&]<class Q>(std::string label, std::optional<Q> from, std::optional<Q> to) {
    sheet.rows.push_back({std::move(label), format(from), format(to), change_of(from, to)});
  };
  sheet.rows.push_back(
      {"Start (UTC)", format_time(baseline.period.begin), format_time(recommended.period.begin)});
  sheet.rows.push_back(
      {"Finish (UTC)", format_time(baseline.period.end), format_time(recommended.period.end)});
  add("Duration", std::optional(baseline.period.length()),
      std::optional(recommended.period.length()));
  add("Peak IT power", std::optional(baseline.peak), std::optional(recommended.peak));
  add("IT energy", std::optional(a.it), std::optional(b.it));
  add("Facility energy", std::optional(a.facility), std::optional(b.facility));
  add("Carbon (CO2e)", a.carbon, b.carbon);
  sheet.rows.push_back(
      {"Cost", format_cost(a.cost, site), format_cost(b.cost, site), change_of(a.cost, b.cost)});
  add("Water", a.water, b.water);
  sheet.rows.push_back({"Mean PUE", fmt::format("{:.3f}", a.pue()), fmt::format("{:.3f}", b.pue()),
                        change_of(a.pue(), b.pue())});
  return sheet;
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

std::vector<std::string> data_notes(const Site& site, Period used) {
  std::vector<std::string> notes;
  if (site.grid) note_unrecorded_parts("The grid", site.grid->g_per_kwh, used, notes);
  if (site.tariff) note_unrecorded_parts("The price", site.tariff->per_mwh, used, notes);
  if (const auto* cooling = std::get_if<ModelledCooling>(&site.cooling)) {
    note_unrecorded_parts("The weather", cooling->weather.temperature_c, used, notes);
  }
  return notes;
}

Sheet site_sources(const Site& site) {
  Sheet sheet{.align = "ll"};
  if (site.grid) {
    sheet.rows.push_back({"Grid", fmt::format("{}; {}", basis_words(site.grid->basis),
                                              source_words(site.grid->g_per_kwh))});
  }
  if (site.tariff) sheet.rows.push_back({"Price", source_words(site.tariff->per_mwh)});
  if (const auto* cooling = std::get_if<ModelledCooling>(&site.cooling)) {
    const CoolingPlant& plant = cooling->plant;
    sheet.rows.push_back({"Weather", source_words(cooling->weather.temperature_c)});
    sheet.rows.push_back(
        {"Cooling",
         fmt::format("modelled towers and chillers at {:.0f} m, {:.0f}% liquid, {:.0f}% load{}",
                     plant.altitude / units::m, 100 * plant.liquid_fraction, 100 * plant.load,
                     plant.capacity ? " of " + format(*plant.capacity) + " plus the job" : "")});
  } else {
    const auto& fixed = std::get<FixedPue>(site.cooling);
    sheet.rows.push_back({"Cooling", fmt::format("a fixed PUE of {}, {}", fixed.pue,
                                                 fixed.assumed ? "assumed" : "as given")});
  }
  return sheet;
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

std::string notes_text(const std::vector<std::string>& notes) {
  std::string text = notes.empty() ? "" : "\n";
  for (const std::string& note : notes) text += wrapped(note, "- ", "  ");
  return text;
}

}  // namespace joulepod
