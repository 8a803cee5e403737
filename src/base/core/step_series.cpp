#include "base/core/step_series.hpp"

#include <algorithm>
#include <cassert>
#include <numeric>

namespace joulepod {

StepSeries::StepSeries(std::vector<Instant> edges, std::vector<double> values)
    : edges_(std::move(edges)),
      values_(std::move(values)),
      prefix_(edges_.size()),
      steps_before_(edges_.size()) {
  assert(!values_.empty() && edges_.size() == values_.size() + 1);
  for (std::size_t i = 0; i < values_.size(); ++i) {
    prefix_[i + 1] = prefix_[i] + values_[i] * (step(i).length() / units::s);
    ++steps_before_[bucket_of(edges_[i]) + 1];
  }
  std::partial_sum(steps_before_.begin(), steps_before_.end(), steps_before_.begin());
}

std::size_t StepSeries::bucket_of(Instant t) const {
  const auto buckets = static_cast<double>(values_.size());
  const double position = (t - edges_.front()) / period().length() * buckets;
  return static_cast<std::size_t>(std::clamp(position, 0.0, buckets - 1));
}

std::size_t StepSeries::index_at(Instant t) const {
  const std::size_t bucket = bucket_of(t);
  const Instant* first = edges_.data();
  const Instant* after =
      std::upper_bound(first + steps_before_[bucket], first + steps_before_[bucket + 1], t);
  return after == first ? 0 : static_cast<std::size_t>(after - first) - 1;
}

long double StepSeries::integral_to(Instant t) const {
  const std::size_t i = index_at(t);
  return prefix_[i] + values_[i] * ((t - edges_[i]) / units::s);
}

double StepSeries::integral(Period over) const {
  return static_cast<double>(integral_to(over.end) - integral_to(over.begin));
}

}  // namespace joulepod
