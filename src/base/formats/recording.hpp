#pragma once

#include <vector>

#include "base/core/step_series.hpp"
#include "base/formats/timed_table.hpp"

namespace joulepod {

/// A file's values over time, and the long stretches in which it has none.
struct Recording {
  StepSeries series;
  std::vector<Period> gaps;
};

/// Sorts the rows and merges repeats. A value holds until the next, and the last for one usual
/// step.
Result<Recording> to_recording(const Table& table, const Times& times, const Numbers& values,
                               Warnings& warnings);

}  // namespace joulepod
