#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>

#include "base/core/limits.hpp"
#include "model/site/signal.hpp"

namespace joulepod {

/// How much of its slack a job may spend on waiting for a cleaner grid. It keeps the queue's
/// present wait, and a quarter of the slack for a wait that nobody foresaw.
inline Duration usable_slack(Duration slack, Duration queue_wait) {
  return std::min(0.75 * slack - queue_wait, limits::deferral);
}

/// The hours that deferred jobs have taken, so that they do not all take the cleanest.
class StartBook {
 public:
  /// No hour is booked for more than `gpus`, unless one job alone needs more. No job is moved into
  /// a `closed` period.
  explicit StartBook(int gpus, std::vector<Period> closed = {})
      : gpus_(gpus), closed_(std::move(closed)) {}

  /// The cleanest start that has room: at the beginning of `starts`, or on a whole hour up to its
  /// end. The job keeps its `present` start unless another is clearly cleaner.
  Instant cleanest(const StepSeries& outlook, Period starts, Duration expected, int gpus,
                   std::optional<Instant> present = {});
  void take(Instant start, Duration expected, int gpus);

 private:
  bool has_room(Instant start, Duration expected, int gpus);

  int gpus_;
  std::vector<Period> closed_;
  /// GPUs by hours since 1970.
  std::unordered_map<std::int64_t, std::int64_t> booked_;
};

/// Chooses when jobs that can wait should start, on a forecast from the grid's past alone.
class CleanStarts {
 public:
  /// `grid` must outlive this.
  CleanStarts(const Signal& grid, int gpus) : grid_(grid), book_(gpus) {}

  /// Books the cleanest start within `wait`. `now` must never go back.
  Instant choose(Instant now, Duration wait, Duration expected, int gpus);

 private:
  void refresh(Instant now);

  const Signal& grid_;
  StartBook book_;
  /// Empty while the grid has no history.
  std::optional<StepSeries> outlook_;
  std::optional<Instant> forecast_at_;
};

}  // namespace joulepod
