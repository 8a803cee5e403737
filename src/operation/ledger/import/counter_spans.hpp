#pragma once

#include "operation/ledger/import/sampled_power.hpp"

namespace joulepod {

/// dcgm-exporter reads the GPUs every 30 s by default, and repeats that to every scrape.
inline constexpr Duration exporter_lag = 45 * units::s;

struct CounterSpan {
  Period period;
  Energy energy;

  [[nodiscard]] Power mean_power() const { return energy / period.length(); }
};

/// The stretches over which an energy counter can be believed, in order. A span bridges
/// outliers, and a standstill after which the counter catches up. `points` must be in order, one
/// for each time. The bad ones are added to `left_out`.
std::vector<CounterSpan> counter_spans(std::span<const GpuSeries::Point> points,
                                       const SampledPower& power, const GpuRating& rating,
                                       std::vector<BadSample>& left_out);

/// The mean power by which a counter is above the samples, where it is so nearly all the time.
std::optional<Power> steady_excess(std::span<const CounterSpan> spans, const SampledPower& power);

}  // namespace joulepod
