#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>

#include "site/signal.hpp"

namespace joulepod {

/// Chooses when jobs that can wait should start, on a forecast from the grid's past alone.
class CleanStarts {
 public:
  static constexpr Duration longest_wait = 7 * units::day;

  /// `grid` must outlive this. No hour is booked for more than `gpus`.
  CleanStarts(const Signal& grid, int gpus) : grid_(grid), gpus_(gpus) {}

  /// The cleanest start, now or on a whole hour within `wait`, that has room. It books that room.
  /// `now` must never go back.
  Instant choose(Instant now, Duration wait, Duration expected, int gpus);

 private:
  void refresh(Instant now);

  const Signal& grid_;
  int gpus_;
  /// Empty while the grid has no history.
  std::optional<StepSeries> outlook_;
  std::optional<Instant> made_;
  /// GPUs by hours since 1970.
  std::unordered_map<std::int64_t, std::int64_t> booked_;
};

}  // namespace joulepod
