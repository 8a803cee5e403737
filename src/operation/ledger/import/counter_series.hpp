#pragma once

#include <map>
#include <vector>

#include "base/core/time.hpp"
#include "operation/activity/counters.hpp"

// What other tools have logged of one GPU's activity.

namespace joulepod {

enum class LoggedCounter {
  utilisation,
  /// The profiling counter that stands in for utilisation.
  engine,
  memory_utilisation,
  memory_used,
  sm_clock,
  sm,
  tensor,
  fp16,
  fp32,
  fp64,
  dram,
  nvlink_sent,
  nvlink_received,
  pcie_sent,
  pcie_received,
};

/// One of a source's series, and what its values must be multiplied by to be in base units.
struct CounterName {
  std::string_view name;
  LoggedCounter counter = LoggedCounter::utilisation;
  double scale = 1;
};

class CounterSeries {
 public:
  /// A value that cannot be true, such as DCGM's mark for a blank, is left out.
  void add(const CounterName& name, Instant time, double value);
  void append(const CounterSeries& more);
  /// Call it once all samples are in.
  void sort();

  /// The samples that were taken within the step. Of several, the last counts.
  [[nodiscard]] GpuCounters within(Period step) const;
  [[nodiscard]] bool empty() const { return series_.empty(); }

 private:
  struct Point {
    Instant time;
    double value = 0;
  };

  std::map<LoggedCounter, std::vector<Point>> series_;
};

}  // namespace joulepod
