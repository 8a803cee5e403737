// A study's findings as sentences and tables.

#include <algorithm>

#include "base/formats/human.hpp"
#include "model/site/site_views.hpp"
#include "planning/study/views/study_views.hpp"

namespace joulepod::study {
namespace {

std::string_view metric_of(const Findings& findings) {
  return findings.by_carbon() ? "carbon" : "facility energy";
}

std::string point_words(const Space& space, const Point& point) {
  return describe(space, point, space.all([](const Parameter& /*any*/) { return true; }));
}

std::string pue_range_words(double least, double most) {
  const std::string low = fmt::format("{:.4f}", least);
  const std::string high = fmt::format("{:.4f}", most);
  return low == high ? "stays at " + low : fmt::format("runs from {} to {}", low, high);
}

std::string job_source(const Findings& findings) {
  const JobFigures& figures = *findings.reference.job.figures;
  const JobPart& part = findings.job;
  std::string text = "the two-phase model of Cai (2026), with the study's constants";
  if (const auto* job = std::get_if<Job>(&part.job)) {
    const auto* modelled = std::get_if<ModelledStep>(&job->step);
    text = modelled == nullptr
               ? "a known step time"
               : fmt::format("{} in the fastest layout that fits: {}",
                             modelled->training.model.name, findings.reference.job.layout);
  }
  if (part.cluster)
    text += fmt::format("; on {}, profile {}", part.cluster->name, name_of(part.profile));
  return fmt::format("{}; {} accelerators in use, {} active and {} reserved; peak IT power {} kW",
                     text, *findings.reference.job.parallelism, figures.active, figures.reserved,
                     format_number(figures.peak_it() / units::kW, 4));
}

}  // namespace

std::string score_words(double score, const Findings& findings) {
  return findings.by_carbon() ? format(score * units::kg) : format(score * units::kWh);
}

std::string ratio_words(std::optional<double> ratio) {
  if (!ratio) return "from zero";
  if (*ratio >= 2) return format_number(*ratio) + "\u00d7";
  if (*ratio < 1.00005) return "none";
  return fmt::format("+{:.{}f}%", 100 * (*ratio - 1), *ratio < 1.1 ? 2 : 1);
}

std::string study_headline(const StudyView& view) {
  if (!view.findings) return "No point near the study's own has figures.";
  const Findings& findings = *view.findings;
  const Lever& first = findings.levers.front();
  if (first.ratio().value_or(2) < 1.00005)
    return fmt::format("Nothing that the study varies moves {}.", metric_of(findings));
  std::vector<std::string> others;
  for (const Lever& lever : findings.levers) {
    if (&lever != &first)
      others.push_back(fmt::format("the {} ({})", lever.name, ratio_words(lever.ratio())));
  }
  return fmt::format("The {} matters most: it moves {} from {} to {} ({}).{}", first.name,
                     metric_of(findings), score_words(first.least, findings),
                     score_words(first.most, findings), ratio_words(first.ratio()),
                     others.empty() ? "" : " Next: " + join(others, ", ") + '.');
}

std::string counts_words(const StudyView& view) {
  const Summary& summary = view.summary;
  const std::string share =
      view.shard.count == 1
          ? ""
          : fmt::format(" in shard {}/{} of the study's {}", view.shard.number, view.shard.count,
                        format_whole(view.study.space().size()));
  return fmt::format("{} point{}{}, {} feasible. Every figure is estimated.",
                     format_whole(summary.points), summary.points == 1 ? "" : "s", share,
                     format_whole(summary.feasible));
}

std::string reference_words(const StudyView& view) {
  const Row& row = view.findings->reference;
  const std::string values = point_words(view.study.space(), row.point);
  return fmt::format("Each lever moves alone from the reference point{}, which takes {} and {}.",
                     values.empty() ? "" : " (" + values + ')', format(row.job.figures->makespan),
                     score_words(row.score(), *view.findings));
}

Sheet lever_sheet(const std::vector<Lever>& levers, const Findings& findings) {
  Sheet sheet{{"Lever", "Effect", "Best", "Worst", "Values"}, "lrrrl"};
  for (const Lever& lever : levers) {
    sheet.rows.push_back(
        {lever.name, ratio_words(lever.ratio()), score_words(lever.least, findings),
         score_words(lever.most, findings),
         fmt::format("{}best {}; worst {}{}", lever.varied == lever.name ? "" : lever.varied + ": ",
                     lever.best, lever.worst, lever.sampled ? " (of a sample)" : "")});
  }
  return sheet;
}

Sheet extremes_sheet(const StudyView& view) {
  Sheet sheet{{"Feasible", "Makespan", "Facility", "Carbon", "PUE", "Point"}, "lrrrrl"};
  const auto add = [&](std::string label, const std::optional<Row>& row) {
    if (!row) return;
    sheet.rows.push_back({std::move(label), format(row->job.figures->makespan),
                          format(row->footprint->facility), format(row->footprint->carbon),
                          fmt::format("{:.3f}", row->footprint->pue()),
                          point_words(view.study.space(), row->point)});
  };
  add("lowest", view.summary.lowest);
  add("highest", view.summary.highest);
  add("fastest", view.summary.fastest);
  return sheet;
}

Sheet schedule_sheet(const Findings& findings) {
  Sheet sheet{{"Parallelism", "Sync interval", "Makespan", "Duty", "PUE", "Facility", "Carbon", ""},
              "rrrrrrrl"};
  for (const Row& row : findings.schedules) {
    sheet.rows.push_back(
        {std::to_string(*row.job.parallelism), std::to_string(row.job.sync_interval.value_or(1)),
         format(row.job.figures->makespan), format_share(row.job.figures->duty_cycle),
         fmt::format("{:.4f}", row.footprint->pue()), format(row.footprint->facility),
         format(row.footprint->carbon), row.feasible() ? "" : "infeasible"});
  }
  return sheet;
}

std::string schedule_words(const Findings& findings) {
  const std::vector<Row>& rows = findings.schedules;
  if (rows.size() < 2) return "";
  const auto pue = [](const Row& row) { return row.footprint->pue(); };
  const auto [least, most] = std::ranges::minmax_element(rows, {}, pue);
  const auto times = [](std::optional<double> ratio) {
    return ratio ? format_number(*ratio) + "\u00d7" : "up from zero";
  };
  return fmt::format(
      "Each parallelism here syncs as often as is feasible. Over these {} schedules {} spans {} "
      "and energy per step {}, while PUE {}.",
      rows.size(), metric_of(findings), times(spread(rows, &Row::score)),
      times(spread(rows, energy_per_step_kwh)), pue_range_words(pue(*least), pue(*most)));
}

std::string start_hour_words(const Findings& findings) {
  const StartHours& hours = findings.start_hours;
  const std::string job = fmt::format("a job of {} on {}", format(hours.duration),
                                      format_rfc3339(hours.origin).substr(0, 10));
  if (hours.excess().value_or(1) < 0.0005) return "The start hour changes nothing for " + job + '.';
  const auto clock = [&](std::size_t hour) {
    return format_rfc3339(hours.origin + static_cast<double>(hour) * units::h).substr(11, 5);
  };
  return fmt::format("For {}, the worst start ({} UTC) has {} more {} than the best ({}).", job,
                     clock(hours.worst()),
                     hours.excess() ? format_share(*hours.excess())
                                    : score_words(hours.scores[hours.worst()], findings),
                     metric_of(findings), clock(hours.best()));
}

std::string communication_words(const Findings& findings) {
  const auto& carbon = findings.year.communication;
  if (!carbon) return "With no grid, the carbon of communication time is unknown.";
  return fmt::format(
      "One more accelerator-hour of communication emits {:.3g} kg at the accelerator, and "
      "{:.3g} kg at the meter with its host and the PUE, on the year's mean of {}.",
      carbon->at_accelerator / units::kg, carbon->at_meter / units::kg, format(carbon->intensity));
}

std::string pue_target_words(const StudyView& view) {
  const ReportSettings& report = view.study.report();
  const double pue = view.findings->year.pue;
  return fmt::format("The site's annual PUE of {:.4f} {} {:g}, {}, by {:.3f}.", pue,
                     pue <= report.pue_target ? "meets" : "misses", report.pue_target,
                     report.pue_target_name, std::abs(report.pue_target - pue));
}

std::vector<std::string> study_notes(const StudyView& view) {
  const Summary& summary = view.summary;
  std::vector<std::string> notes;
  if (summary.least_pue) {
    notes.push_back(fmt::format("Over all points, a job's mean PUE {}.",
                                pue_range_words(*summary.least_pue, *summary.most_pue)));
  }
  if (const auto& row = summary.first_infeasible) {
    notes.push_back(fmt::format("Infeasible points: {}. The first ({}): {}.",
                                format_whole(summary.points - summary.feasible),
                                point_words(view.study.space(), row->point), row->fault));
  }
  if (view.findings && view.findings->rack) {
    const Rack& rack = *view.findings->rack;
    notes.push_back(
        fmt::format("A rack of {} needs a liquid fraction of at least {:.4f}, as air carries {}. "
                    "{} points fall short, and are left out of the lowest, highest and fastest.",
                    format(rack.power), rack.least_liquid_fraction(), format(rack.air_limit),
                    format_whole(summary.racks_too_hot)));
  }
  if (summary.mixed_bases)
    notes.emplace_back("The grids count emissions on different bases; compare rows within one.");
  return notes;
}

Sheet study_sources(const StudyView& view) {
  const Findings& findings = *view.findings;
  Sheet sheet = site_sources(findings.site);
  const auto* cooling = std::get_if<ModelledCooling>(&findings.site.cooling);
  if (cooling != nullptr && cooling->two_loop) {
    sheet.rows.back() = {
        "Cooling",
        fmt::format("the two-loop COP model of Cai (2026) at {:.0f} m, {:.0f}% liquid",
                    cooling->plant.altitude / units::m, 100 * cooling->plant.liquid_fraction)};
  }
  sheet.rows.insert(sheet.rows.begin(), {"Job", job_source(findings)});
  if (const auto& path = view.study.calibration())
    sheet.rows.push_back({"Calibration", printable(*path)});
  return sheet;
}

}  // namespace joulepod::study
