#pragma once

#include <vector>

#include "planning/study/levers.hpp"
#include "planning/study/site_findings.hpp"

namespace joulepod::study {

/// The job over two of its parameters, row by row.
struct JobMap {
  std::size_t down = 0;
  std::size_t across = 0;
  std::vector<std::vector<Row>> rows;
};

/// What a study shows about its reference point, from which one thing is changed at a time.
/// It is the same for every shard.
struct Findings {
  /// The file's own point; or, if that is infeasible, the first feasible job in its place.
  Row reference;
  JobPart job;
  Site site;
  std::vector<Lever> levers;
  std::vector<Lever> parameters;
  /// Every job at the reference site.
  std::vector<Row> jobs;
  /// For each parallelism, the job that syncs as often as is feasible, or else least often.
  std::vector<Row> schedules;
  std::optional<JobMap> map;
  StartHours start_hours;
  SiteYear year;
  std::vector<PueCurve> pue_curves;
  std::optional<Rack> rack;

  [[nodiscard]] bool by_carbon() const { return site.grid.has_value(); }
};

/// Empty if no job near the reference point has figures.
std::optional<Findings> findings_of(const Study& study);

/// The largest over the smallest. Empty if there is only one row, or the smallest is zero.
std::optional<double> spread(const std::vector<Row>& rows,
                             const std::function<double(const Row&)>& figure);
double energy_per_step_kwh(const Row& row);

}  // namespace joulepod::study
