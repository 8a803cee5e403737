#pragma once

#include <functional>

#include "core/time.hpp"
#include "formats/text_file.hpp"
#include "formats/timed_table.hpp"
#include "ledger/imported_usage.hpp"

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
    /// Watts, or millijoules of a counter.
    double value = 0;
    std::string job_id;
  };
  std::vector<Point> power;
  std::vector<Point> counter;
};

/// A log of nvidia-smi --query-gpu with timestamp and power.draw.
Result<std::vector<GpuSeries>> read_smi_log(const TextFile& file, const TimeHints& hints,
                                            Warnings& warnings);

/// A saved answer of Prometheus's query API.
Result<std::vector<GpuSeries>> read_prometheus_answer(const TextFile& file);
/// dcgm-exporter's raw samples, a day of one node at a time, with a margin round each period.
Result<void> ask_prometheus(
    const std::string& url, Period period, Duration bucket,
    const std::function<Result<void>(std::vector<GpuSeries>, Period)>& visit);

/// The counter where there is one, and the power otherwise. Across a long gap in the power, or a
/// reset of the counter, nothing is made up. Only what lies in `period` is kept.
std::vector<Reading> readings_of(GpuSeries series, Duration bucket, Period period);

}  // namespace joulepod
