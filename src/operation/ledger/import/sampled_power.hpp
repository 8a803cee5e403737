#pragma once

#include <span>

#include "operation/ledger/import/telemetry.hpp"

namespace joulepod {

/// Samples further apart than this say nothing of the time between them. They must be in order.
Duration longest_sample_gap(std::span<const GpuSeries::Point> points);

/// A GPU's power over time, along straight lines between the samples that can be true.
class SampledPower {
 public:
  /// `points` must be in order, one for each time. The others are added to `left_out`.
  SampledPower(std::span<const GpuSeries::Point> points, const GpuRating& rating,
               std::vector<BadSample>& left_out);

  /// Empty unless the samples cover all of it.
  [[nodiscard]] std::optional<Power> mean_over(Period period) const;

 private:
  struct Sample {
    Instant time;
    Power power;
  };

  std::vector<Sample> samples_;
  Duration longest_gap_;
};

}  // namespace joulepod
