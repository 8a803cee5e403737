#pragma once

#include "model/site/site.hpp"

// Some sources write 0 g/kWh for a time in which they had no data.

namespace joulepod {

struct GridSample {
  Instant time;
  double g_per_kwh = 0;
  /// Lets the caller find the sample in its own data.
  std::size_t row = 0;
};

/// The zeros that stand for no data, in order of time. Zeros are believed where the series comes
/// down to them, has them on many of its days or has nothing else, and in a marginal rate, which
/// falls to 0 at once when clean power is curtailed.
std::vector<GridSample> outage_zeros(std::vector<GridSample> samples, Basis basis);

/// `zeros` must not be empty.
std::string outage_warning(const std::vector<GridSample>& zeros);

}  // namespace joulepod
