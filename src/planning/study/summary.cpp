#include "planning/study/summary.hpp"

#include <algorithm>

namespace joulepod::study {

void Summary::rank(const Row& row) {
  if (!lowest || row.score() < lowest->score()) lowest = row;
  if (!highest || row.score() > highest->score()) highest = row;
  const auto time_then_score = [](const Row& r) {
    return std::pair(r.job.figures->makespan, r.score());
  };
  if (!fastest || time_then_score(row) < time_then_score(*fastest)) fastest = row;
}

void Summary::add_pue(double pue, std::optional<Basis> other_basis) {
  least_pue = std::min(pue, least_pue.value_or(pue));
  most_pue = std::max(pue, most_pue.value_or(pue));
  if (!other_basis || other_basis == Basis::unstated) return;
  mixed_bases = mixed_bases || (basis && basis != other_basis);
  basis = other_basis;
}

void Summary::add(const Row& row) {
  ++points;
  const bool cooled = row.rack_cooled.value_or(true);
  if (!cooled) ++racks_too_hot;
  if (row.footprint) add_pue(row.footprint->pue(), row.basis);
  if (row.feasible()) {
    ++feasible;
    if (cooled) rank(row);
  } else if (!first_infeasible) {
    first_infeasible = row;
  }
}

void Summary::merge(const Summary& later) {
  points += later.points;
  feasible += later.feasible;
  racks_too_hot += later.racks_too_hot;
  mixed_bases = mixed_bases || later.mixed_bases;
  for (const std::optional<Row>* row : {&later.lowest, &later.highest, &later.fastest}) {
    if (*row) rank(**row);
  }
  if (!first_infeasible) first_infeasible = later.first_infeasible;
  for (const std::optional<double>& pue : {later.least_pue, later.most_pue}) {
    if (pue) add_pue(*pue, later.basis);
  }
}

}  // namespace joulepod::study
