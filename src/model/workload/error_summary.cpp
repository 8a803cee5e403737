#include "model/workload/error_summary.hpp"

#include <cmath>
#include <numeric>

#include "base/core/statistics.hpp"

namespace joulepod {

std::optional<ErrorSummary> summarise_errors(std::vector<double> errors) {
  if (errors.empty()) return std::nullopt;
  for (double& error : errors) error = std::abs(error);
  const double sum = std::reduce(errors.begin(), errors.end());
  return ErrorSummary{errors.size(), sum / static_cast<double>(errors.size()), median(errors)};
}

}  // namespace joulepod
