#pragma once

#include "base/core/time.hpp"

namespace joulepod {

/// The energy that passed a meter in a period.
struct EnergyInterval {
  Period period;
  Energy energy;
  /// A register counted on while readings were missing. The total is measured, but not when in the
  /// period it was used, so it can give neither an hour's PUE nor a peak.
  bool spans_gap = false;

  [[nodiscard]] Power mean_power() const { return energy / period.length(); }
  bool operator==(const EnergyInterval&) const = default;
};

}  // namespace joulepod
