#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "base/core/time.hpp"

namespace joulepod {

/// A step function of time: value i holds from edge i to edge i + 1.
/// Look-ups and integrals take constant time when the edges are spread about evenly.
class StepSeries {
 public:
  /// Needs at least one value, and one more edge than values, strictly rising.
  StepSeries(std::vector<Instant> edges, std::vector<double> values);

  [[nodiscard]] std::span<const Instant> edges() const { return edges_; }
  [[nodiscard]] std::span<const double> values() const { return values_; }
  [[nodiscard]] Period period() const { return {edges_.front(), edges_.back()}; }
  [[nodiscard]] Period step(std::size_t index) const { return {edges_[index], edges_[index + 1]}; }

  /// The step that holds at `t`; the first or last one outside the series.
  [[nodiscard]] std::size_t index_at(Instant t) const;
  [[nodiscard]] double at(Instant t) const { return values_[index_at(t)]; }
  /// In value × seconds.
  [[nodiscard]] double integral(Period over) const;

 private:
  [[nodiscard]] std::size_t bucket_of(Instant t) const;
  [[nodiscard]] long double integral_to(Instant t) const;

  std::vector<Instant> edges_;
  std::vector<double> values_;
  /// Extended precision, because an integral is the difference of two large sums.
  std::vector<long double> prefix_;
  /// For each of as many equal buckets as there are steps, how many steps begin before it.
  std::vector<std::size_t> steps_before_;
};

}  // namespace joulepod
