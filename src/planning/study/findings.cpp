#include "planning/study/findings.hpp"

#include <algorithm>

#include "base/formats/human.hpp"

namespace joulepod::study {
namespace {

constexpr std::size_t most_schedules = 16;
constexpr std::size_t most_map_cells = 256;
constexpr std::size_t most_liquid_fractions = 8;

std::optional<std::size_t> parallelism_in(const Space& space) {
  return space.find("parallelism") ? space.find("parallelism") : space.find("gpus");
}

std::optional<Row> reference_row(const Space& space, Evaluator& evaluator) {
  Row own = evaluator.row(space.reference());
  if (own.feasible()) return own;
  const std::vector<Row> jobs = rows_with_footprints(
      evaluator, space.slice(own.point, space.all_of(Part::job), most_in_slice).points);
  if (const auto found = std::ranges::find_if(jobs, &Row::feasible); found != jobs.end())
    return *found;
  if (own.footprint) return own;
  return jobs.empty() ? std::nullopt : std::optional(jobs.front());
}

std::vector<Row> schedules_of(const Space& space, Evaluator& evaluator, const Point& centre) {
  const auto parallelism = parallelism_in(space);
  if (!parallelism) return {};
  const auto interval = space.find("sync_interval");
  const auto preference = [](const Row& row) {
    const int steps = row.job.sync_interval.value_or(1);
    return std::pair(!row.feasible(), row.feasible() ? steps : -steps);
  };
  std::vector<Row> schedules;
  for (const Point& point : space.slice(centre, {*parallelism}, most_schedules).points) {
    const std::vector<Row> rows = rows_with_footprints(
        evaluator, space.slice(point, interval ? Selection{*interval} : Selection{}, 64).points);
    if (!rows.empty()) schedules.push_back(*std::ranges::min_element(rows, {}, preference));
  }
  return schedules;
}

/// Over parallelism and sync interval, or as near to that as the study comes.
std::optional<JobMap> map_of(const Space& space, Evaluator& evaluator, const Point& centre) {
  Selection axes = space.all_of(Part::job);
  if (axes.size() < 2) return std::nullopt;
  std::ranges::stable_sort(axes, {}, [&](std::size_t i) {
    return i == parallelism_in(space) ? 0 : i == space.find("sync_interval") ? 1 : 2;
  });
  axes.resize(2);
  const Space::Slice slice = space.slice(centre, axes, most_map_cells);
  JobMap map{axes[0], axes[1], std::vector<std::vector<Row>>(slice.shape[0])};
  for (std::size_t i = 0; i < slice.points.size(); ++i)
    map.rows[i / slice.shape[1]].push_back(evaluator.row(slice.points[i]));
  return map;
}

/// Those that the study sweeps, or else the two ends and its own.
std::vector<double> liquid_fractions(const Space& space, Evaluator& evaluator, const Row& centre) {
  std::vector<double> fractions{0, centre.liquid_fraction.value_or(0), 1};
  if (const auto swept = space.find("liquid_fraction")) {
    fractions = {centre.liquid_fraction.value_or(0)};
    for (const Point& point : space.slice(centre.point, {*swept}, most_liquid_fractions).points)
      fractions.push_back(evaluator.row(point).liquid_fraction.value_or(0));
  }
  std::ranges::sort(fractions);
  fractions.erase(std::unique(fractions.begin(), fractions.end()), fractions.end());
  return fractions;
}

Lever start_hour_lever(const StartHours& hours) {
  return {.name = "start",
          .varied = fmt::format("start hour of a job of {}", format(hours.duration)),
          .best = std::to_string(hours.best()),
          .worst = std::to_string(hours.worst()),
          .least = hours.scores[hours.best()],
          .most = hours.scores[hours.worst()]};
}

}  // namespace

std::optional<Findings> findings_of(const Study& study) {
  const Space& space = study.space();
  Evaluator evaluator(study);
  const std::optional<Row> reference = reference_row(space, evaluator);
  if (!reference) return std::nullopt;
  const Point& centre = reference->point;
  Findings found{.reference = evaluator.row(centre),
                 .job = study.job_part(centre).value(),
                 .site = evaluator.last_site()};
  found.levers = grouped_levers(space, evaluator, centre);
  found.parameters = single_levers(space, evaluator, centre);
  found.jobs = rows_with_footprints(
      evaluator, space.slice(centre, space.all_of(Part::job), most_in_slice).points);
  found.schedules = schedules_of(space, evaluator, centre);
  found.map = map_of(space, evaluator, centre);
  found.rack = study.cooling(centre, study.site(centre).value())->rack;

  const JobFigures& job = *reference->job.figures;
  const std::vector<double> fractions = liquid_fractions(space, evaluator, *reference);
  const StartPart when = study.start(centre).value();
  const Duration shifted = study.report().shifted_job.value_or(job.makespan);
  found.start_hours = by_start_hour(Load::steady(shifted, job.mean_it()), found.site, when.origin);
  found.year = year_at(found.site, job, when.start, fractions);
  found.pue_curves = pue_by_temperature(found.site, job.mean_it(), fractions);

  if (std::ranges::count(found.levers, "start", &Lever::name) == 0)
    found.levers.push_back(start_hour_lever(found.start_hours));
  rank_levers(found.levers);
  rank_levers(found.parameters);
  return found;
}

std::optional<double> spread(const std::vector<Row>& rows,
                             const std::function<double(const Row&)>& figure) {
  if (rows.size() < 2) return std::nullopt;
  const auto [least, most] = std::ranges::minmax_element(rows, {}, figure);
  return figure(*least) > 0 ? std::optional(figure(*most) / figure(*least)) : std::nullopt;
}

double energy_per_step_kwh(const Row& row) {
  return row.footprint->facility / units::kWh / row.job.figures->steps;
}

}  // namespace joulepod::study
