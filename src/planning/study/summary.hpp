#pragma once

#include <cstdint>
#include <optional>

#include "planning/study/evaluator.hpp"

namespace joulepod::study {

/// Counts and extremes of any number of rows. Of equal rows, the first is kept.
struct Summary {
  std::uint64_t points = 0;
  std::uint64_t feasible = 0;
  std::uint64_t racks_too_hot = 0;
  /// Of the feasible points whose racks are cooled.
  std::optional<Row> lowest;
  std::optional<Row> highest;
  std::optional<Row> fastest;
  std::optional<Row> first_infeasible;
  /// Of every point that has a footprint.
  std::optional<double> least_pue;
  std::optional<double> most_pue;
  /// Set if carbon figures on different bases stand side by side.
  bool mixed_bases = false;
  std::optional<Basis> basis;

  void add(const Row& row);
  /// `later` is of the rows that follow these.
  void merge(const Summary& later);

 private:
  void rank(const Row& row);
  void add_pue(double pue, std::optional<Basis> other_basis);
};

}  // namespace joulepod::study
