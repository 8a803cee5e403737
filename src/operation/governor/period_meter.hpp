#pragma once

#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "operation/governor/period_reading.hpp"
#include "operation/governor/progress.hpp"
#include "operation/gpu/gpu.hpp"

namespace joulepod {

/// Keeps the marks of a job's progress that were written under one setting.
class ProgressMeter {
 public:
  void add(const std::optional<ProgressMark>& mark);
  /// Only marks that are written from then on count.
  void start_over(Instant from);
  /// Gives the reading the rate since the last call, or else the time between reports.
  void close(Instant now, PeriodReading& reading);

 private:
  Instant from_;
  std::optional<ProgressMark> first_;
  std::optional<ProgressMark> last_;
  /// The latest few.
  std::deque<Duration> gaps_;
};

/// Samples a job's GPUs through one period. Times are uptimes.
class PeriodMeter {
 public:
  /// Nothing before `opens` is measured, since the GPUs take a moment to follow a new setting.
  PeriodMeter(Duration opens, Duration ends);

  [[nodiscard]] Duration next_sample() const;
  /// The sample at or after the period's end is the last.
  void sample(std::span<Gpu* const> gpus, Duration now);
  [[nodiscard]] bool has_ended() const { return has_ended_; }
  /// Without its setting, its length and its progress. `host` is for all the GPUs. Empty if too
  /// little was sampled.
  [[nodiscard]] std::optional<PeriodReading> reading(Power host) const;

 private:
  struct Sample {
    Duration time;
    std::optional<std::int64_t> energy_mj;
    GpuCounters counters;
  };

  static std::optional<Power> mean_power(std::span<const Sample> samples);

  Duration opens_;
  Duration ends_;
  Duration gap_;
  Duration next_;
  bool has_ended_ = false;
  /// By GPU.
  std::vector<std::vector<Sample>> samples_;
};

}  // namespace joulepod
