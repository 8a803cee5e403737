#pragma once

#include <string>
#include <vector>

#include "planning/study/evaluator.hpp"

namespace joulepod::study {

/// How far some parameters move the score, with all others held at the reference point.
struct Lever {
  std::string name;
  /// The parameters, and their values at each end.
  std::string varied;
  std::string best;
  std::string worst;
  double least = 0;
  double most = 0;
  bool sampled = false;

  /// The worst over the best. Empty if only the best is zero.
  [[nodiscard]] std::optional<double> ratio() const {
    if (least == most) return 1;
    return least > 0 ? std::optional(most / least) : std::nullopt;
  }
};

/// The most points that any one picture or lever is worked out from.
inline constexpr std::size_t most_in_slice = 512;

/// The rows of those points that have a footprint.
std::vector<Row> rows_with_footprints(Evaluator& evaluator, const std::vector<Point>& points);

/// "parallelism 8, sync_interval 10"
std::string describe(const Space& space, const Point& point, const Selection& parameters);

/// The schedule, the grid, the cooling and the start, as far as the study varies them.
std::vector<Lever> grouped_levers(const Space& space, Evaluator& evaluator, const Point& centre);
/// Each parameter alone.
std::vector<Lever> single_levers(const Space& space, Evaluator& evaluator, const Point& centre);

/// Strongest first.
void rank_levers(std::vector<Lever>& levers);

}  // namespace joulepod::study
