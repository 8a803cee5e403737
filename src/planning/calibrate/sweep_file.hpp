#pragma once

#include <string>
#include <vector>

#include "model/hardware/curve_estimate.hpp"

namespace joulepod {

/// The rows of a table that share a source, GPU, workload, batch and knob.
struct PowerSweep {
  /// "sweep.csv:2", its first row.
  std::string place;
  /// Empty if the table does not say.
  std::string gpu;
  std::string workload;
  Work work = Work::compute_bound;
  Knob knob = Knob::cap;
  /// Two or more, by rising setting. Rows that repeat a setting are averaged.
  std::vector<SweepPoint> points;
};

Result<std::vector<PowerSweep>> read_sweeps(const std::string& path, Warnings& warnings);

}  // namespace joulepod
