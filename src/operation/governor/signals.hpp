#pragma once

#include <deque>
#include <optional>
#include <span>

#include "operation/governor/period_reading.hpp"

namespace joulepod {

enum class JobSignal { progress, counter, clock, power };

/// Above 0 where there is one. With `per_busy_time`, progress and the counter are for each second
/// in which the GPU was busy: that shows a slowdown which a steady throughput hides.
std::optional<double> value_of(const PeriodReading& reading, JobSignal signal, bool per_busy_time);

struct SignalMean {
  double mean = 0;
  int count = 0;
  /// The sum of the squares of each value's share above or below the mean.
  double squares = 0;
};

/// Over the readings with that setting. Empty if none has the signal.
std::optional<SignalMean> mean_of(std::span<const PeriodReading> readings, const Steering& setting,
                                  JobSignal signal, bool per_busy_time);

/// How much a job's signals move by chance from one period to the next.
class Scatter {
 public:
  void add(const PeriodReading& reading);
  /// A standard deviation, as a share. A few large jumps, as between phases, hardly raise it.
  [[nodiscard]] double of(JobSignal signal, bool per_busy_time) const;

 private:
  std::deque<PeriodReading> recent_;
};

}  // namespace joulepod
