#pragma once

#include "model/site/footprint.hpp"
#include "planning/study/study.hpp"

namespace joulepod::study {

/// All that is known of one point.
struct Row {
  Point point;
  JobResult job;
  std::string grid;
  std::optional<Basis> basis;
  std::string currency;
  std::optional<double> liquid_fraction;
  /// Whether the liquid fraction is enough for the study's rack. It is no part of `feasible`.
  std::optional<bool> rack_cooled;
  std::string start;
  /// If it is there, so are the job's figures.
  std::optional<Footprint> footprint;
  /// Why the point is infeasible; empty if it is feasible.
  std::string fault;

  [[nodiscard]] bool feasible() const { return fault.empty(); }
  /// What points are ranked by: kg of carbon, or facility kWh where there is no grid.
  [[nodiscard]] double score() const;
};

double score_of(const Footprint& footprint);

/// Works out points, and remembers their parts for the next ones. Each thread has its own.
class Evaluator {
 public:
  explicit Evaluator(const Study& study) : study_(study) {}

  Row row(const Point& point);
  /// The site of the last row that had a footprint. It lasts until the next row.
  [[nodiscard]] const Site& last_site() const { return *last_site_; }

 private:
  /// Fills in what follows from the site and the start.
  Result<void> place(Row& row);

  const Study& study_;
  Memo<JobResult> jobs_{16};
  Memo<Result<SitePart>> sites_{16};
  Memo<Result<CoolingPart>> coolings_{4096};
  Memo<Result<StartPart>> starts_{16'384};
  const Site* last_site_ = nullptr;
};

}  // namespace joulepod::study
