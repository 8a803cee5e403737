#pragma once

#include <functional>

#include "base/core/time.hpp"
#include "base/formats/text_file.hpp"
#include "base/formats/timed_table.hpp"
#include "operation/activity/classifier.hpp"
#include "operation/activity/spells.hpp"
#include "operation/ledger/import/counter_series.hpp"
#include "operation/ledger/imported_usage.hpp"
#include "operation/ledger/plausibility.hpp"

// Other tools' samples of GPUs, on their way to readings.

namespace joulepod {

struct GpuSeries {
  /// Empty where the source does not say.
  std::string node;
  /// Its index where that is given, so that two sources agree; otherwise its UUID.
  std::string gpu;
  std::string model;

  struct Point {
    Instant time;
    /// Watts, or millijoules of a counter, as the source has them. NaN for a blank.
    double value = 0;
    std::string job_id;
    /// In its file; 0 where there are no lines.
    std::uint32_t line = 0;
  };
  std::vector<Point> power;
  std::vector<Point> counter;
  std::string uuid;
  /// The host that Prometheus scraped.
  std::string instance;
  CounterSeries activity;

  /// The samples that name a pod.
  struct Pod {
    /// NAMESPACE.POD.
    std::string job_id;
    /// The MIG slice's id, and its part of the board. Empty for the whole board.
    std::string slice;
    double slice_size = 1;
    std::vector<Instant> times;
  };
  std::vector<Pod> pods;
};

/// A log of nvidia-smi --query-gpu with timestamp and power.draw.
Result<std::vector<GpuSeries>> read_smi_log(const TextFile& file, const TimeHints& hints,
                                            Warnings& warnings);

bool looks_like_dmon_log(const TextFile& file);
/// A log of nvidia-smi dmon -o DT.
Result<std::vector<GpuSeries>> read_dmon_log(const TextFile& file, const TimeHints& hints,
                                             Warnings& warnings);

/// A saved answer of Prometheus's query API. A GPU under two host names gives two series.
Result<std::vector<GpuSeries>> read_prometheus_answer(const TextFile& file);
/// dcgm-exporter's raw samples, some hours of one node at a time. Each period comes with `margin`
/// on both sides.
Result<void> ask_prometheus(
    const std::string& url, Period period, Duration bucket, Duration margin,
    const std::function<Result<void>(std::vector<GpuSeries>, Period)>& visit);

struct BadSample {
  ReadingFault fault = ReadingFault::blank;
  Instant time;
  std::uint32_t line = 0;
};

struct SeriesReadings {
  std::vector<Reading> readings;
  std::vector<BadSample> left_out;
  /// The time of bad samples for which nothing could stand in.
  Duration unfilled;
};

struct ActivityRules {
  GpuEnvelope envelope;
  SpellThresholds thresholds;
};

/// For each step, the counter, the power, or an estimate from the steps on both sides: the first
/// that can be true. Across a long gap in the samples nothing is made up. Only what lies in
/// `period` is kept.
SeriesReadings readings_of(GpuSeries series, const GpuRating& rating, Duration bucket,
                           Period period, const ActivityRules& rules = {});

}  // namespace joulepod
