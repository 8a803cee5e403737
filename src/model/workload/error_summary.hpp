#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace joulepod {

/// The sizes of relative errors, each estimate / measurement − 1.
struct ErrorSummary {
  std::size_t count = 0;
  double mean = 0;
  double median = 0;
};

/// Empty if there are none.
std::optional<ErrorSummary> summarise_errors(std::vector<double> errors);

}  // namespace joulepod
