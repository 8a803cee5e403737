#include "planning/plan/views/outcome_sections.hpp"

#include <cmath>

#include "base/core/text.hpp"
#include "base/formats/human.hpp"
#include "model/hardware/gpu_views.hpp"
#include "planning/plan/threshold.hpp"

namespace joulepod {
namespace {

/// A difference of scores, in the objective's unit.
std::string score_words(double amount, Objective objective, const Site& site) {
  const Footprint as_footprint{
      .facility = amount * units::kWh, .carbon = amount * units::kg, .cost = amount * units::money};
  return amount_of(as_footprint, objective, site);
}

std::string delay_words(Duration delay) {
  if (delay == Duration{}) return "";
  return delay > Duration{} ? format(delay) : "-" + format(-1 * delay);
}

}  // namespace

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
  const Duration delay = recommended.period.end - baseline.period.end;
  const std::string later =
      delay < units::s ? "" : fmt::format(", and it finishes {} later", format(delay));
  if (before <= 0) {
    return fmt::format("{}, against {} for the baseline{}", amount,
                       amount_of(baseline.footprint, traded, site), later);
  }
  const double saving = 1 - after / before;
  if (std::abs(saving) < 0.0005)
    return fmt::format("{}, the same as the baseline{}", amount, later);
  return fmt::format("{}, {} {} than the baseline{}", amount, format_share(std::abs(saving)),
                     saving > 0 ? "less" : "more", later);
}

std::string contender_phrase(int gpus, Profile profile) {
  return fmt::format("{} with {}", counted(gpus, "GPU"),
                     profile == Profile::standard ? "the default profile" : name_of(profile));
}

std::string start_now_words(const PlanLever& start, const Outcome& start_now,
                            const Contender& contender, Objective objective, const Site& site) {
  const Duration wait = start.after.period.begin - start.before.period.begin;
  if (wait <= Duration{}) return "";
  const double saved =
      score(start.before.footprint, objective) - score(start.after.footprint, objective);
  return fmt::format(
      "The wait of {} saves {}. To start now, add --max-wait 0: the best such plan, on {}, comes "
      "to "
      "{} and finishes {} UTC.",
      format(wait), score_words(saved, objective, site),
      contender_phrase(contender.gpus, contender.profile),
      amount_of(start_now.footprint, objective, site), format_time(start_now.period.end));
}

std::string other_gpus_words(const Outcome& baseline, int baseline_gpus, int gpus) {
  if (gpus == baseline_gpus) return "";
  return fmt::format(" The baseline takes {} on {}.", format(baseline.period.length()),
                     counted(baseline_gpus, "GPU"));
}

std::vector<std::string> result_caveats(const Goal& goal, const Site& site, Period period) {
  std::vector<std::string> caveats;
  const auto doubt = [&](std::string_view figure, const Signal& signal, std::string_view series) {
    if (!signal.typical_parts(period).empty()) {
      caveats.push_back(
          fmt::format("{} is {}from a typical year's {}, so these very days will differ.", figure,
                      signal.recording ? "at least partly " : "", series));
    } else if (signal.forecast_part(period)) {
      caveats.push_back(
          fmt::format("{} is at least partly from a forecast of the {}.", figure, series));
    }
  };
  const Objective traded = traded_for_time(goal.objective, site);
  if (traded == Objective::carbon) doubt("The carbon", site.grid->g_per_kwh, "grid");
  if (traded == Objective::cost) doubt("The cost", site.tariff->per_mwh, "prices");
  if (const auto* fixed = std::get_if<FixedPue>(&site.cooling); fixed && fixed->assumed)
    caveats.push_back(fmt::format("A PUE of {} is assumed; give --pue or --weather.", fixed->pue));
  return caveats;
}

std::vector<std::string> profile_caveats(Profile profile, const GpuSpec& gpu) {
  const Throttle throttle = throttle_for(profile, gpu.curve);
  if ((!throttle.cap && !throttle.clock) || gpu.curve.measured || !gpu.curve_extrapolated)
    return {};
  return {fmt::format("The profile's effect is {}.", curve_words(gpu))};
}

std::string caveats_text(const std::vector<std::string>& caveats) {
  std::string text;
  for (const std::string& caveat : caveats) text += wrapped(caveat, "  ! ", "    ");
  return text;
}

std::string with_caveats(std::string cell, const std::vector<std::string>& caveats) {
  if (!caveats.empty()) cell += ". " + join(caveats, " ");
  return cell;
}

std::vector<std::string> start_notes(const Outcome& recommended, const Outcome& least,
                                     Instant latest_start, const Goal& goal, const Site& site) {
  std::vector<std::string> notes;
  const Instant start = recommended.period.begin;
  const bool may_wait = goal.max_wait != Duration{};
  if (goal.objective != Objective::time) {
    const double forgone =
        score(recommended.footprint, goal.objective) - score(least.footprint, goal.objective);
    if (forgone > 0 && least.period.end > recommended.period.end) {
      const bool is_too_small =
          least.period.begin > start &&
          goal_for_waits(goal, recommended.footprint.it).min_saving > goal.min_saving;
      const std::string reason =
          is_too_small ? "to wait for"
                       : fmt::format("for the time at a threshold of {:g}%", 100 * goal.min_saving);
      notes.push_back(
          fmt::format("Finishing {} later would save another {}, which is too little {}; "
                      "--min-saving 0 takes it.",
                      format(least.period.end - recommended.period.end),
                      score_words(forgone, goal.objective, site), reason));
    } else if (start == goal.earliest && may_wait) {
      notes.emplace_back(latest_start > start
                             ? "Start now: waiting saves nothing within the window."
                             : "Start now: the deadline leaves no time to wait.");
    }
    if (start == latest_start && start != goal.earliest) {
      notes.emplace_back(
          "The best start is the last that the window allows, so the window cut the search "
          "short; a longer one may save more.");
    }
    if (!goal.deadline && !goal.max_wait) {
      notes.push_back(
          fmt::format("With no deadline, the start may slip by up to {}; give one, or --max-wait, "
                      "to change that.",
                      format(wait_without_deadline)));
    }
  }
  const Period used{goal.earliest, recommended.period.end};
  const std::vector<std::string> on_data = data_notes(site, used);
  notes.insert(notes.end(), on_data.begin(), on_data.end());
  return notes;
}

Sheet lever_sheet(const PlanLevers& levers, const std::vector<std::string>& choices,
                  Objective traded, const Site& site) {
  const double whole = std::abs(score(levers.front().before.footprint, traded));
  Sheet sheet{{"Lever", "Saves", "Of baseline", "Delays", "Choice"}, "lrrrl"};
  for (const PlanLever& lever : levers) {
    const double saved =
        score(lever.before.footprint, traded) - score(lever.after.footprint, traded);
    sheet.rows.push_back({std::string(lever.label),
                          saved == 0 ? "nothing" : score_words(saved, traded, site),
                          saved == 0 || whole == 0 ? "" : format_share(saved / whole),
                          delay_words(lever.after.period.end - lever.before.period.end),
                          choices.at(sheet.rows.size())});
  }
  return sheet;
}

std::string gpus_words(int baseline_gpus, int gpus) {
  return gpus == baseline_gpus ? fmt::format("{}, as in the baseline", gpus)
                               : fmt::format("{} in place of {}", gpus, baseline_gpus);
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
