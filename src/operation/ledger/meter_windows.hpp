#pragma once

#include <optional>
#include <vector>

#include "operation/ledger/store.hpp"

namespace joulepod {

/// A stretch of time in which the same meters read. It is an hour, or the part of an hour between
/// gaps, or as long as one reading where a meter is read less often.
struct MeterWindow {
  Period period;
  /// Each is empty where its meter has no reading.
  std::optional<Energy> facility;
  std::optional<Energy> it;

  /// Empty unless both meters read, and their ratio can be a PUE.
  [[nodiscard]] std::optional<double> pue() const;
};

/// A higher ratio means a wrong unit, or a facility meter that feeds much besides this IT.
inline constexpr double highest_measured_pue = 10;

/// In order, cut to the period. Time in which neither meter reads has no window.
std::vector<MeterWindow> meter_windows(const MeterRows& facility, const MeterRows& it,
                                       Period period);

/// The windows of the whole site in which its PUE is measured, so each has both energies and a
/// `pue()`. They come from today's readings, also in closed periods.
Result<std::vector<MeterWindow>> hourly_meter_energy(LedgerStore& ledger, Period period);

}  // namespace joulepod
