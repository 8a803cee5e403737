#pragma once

#include <map>
#include <optional>
#include <span>

#include "operation/governor/comparison.hpp"
#include "operation/governor/constants.hpp"

namespace joulepod {

/// What some of a job's periods saved and cost, against the same work at the baseline. With P and r
/// the IT power and the throughput, and 0 for the baseline, a time T at one setting saves T (P0 r /
/// r0 − P).
struct Proof {
  Duration time;
  Energy used;
  Uncertain<Energy> saved;
  Uncertain<Duration> lost;
  /// What periods that could not be compared with a baseline may have lost at most. They claim no
  /// saving.
  Duration unmeasured_loss;
  std::map<SpeedBasis, Duration> time_by_basis;

  /// For periods of one phase. The baseline is that of the periods that were drawn at random, once
  /// there are a few of them.
  static Proof of_stretch(std::span<const PeriodReading> readings, const Scatter& scatter,
                          const CounterBias& bias, std::optional<Frequency> baseline_clock);
  static Proof of_stray(const PeriodReading& reading, std::optional<Frequency> baseline_clock);

  Proof& operator+=(const Proof& other);
  /// The one of most of its time.
  [[nodiscard]] SpeedBasis basis() const;
};

}  // namespace joulepod
