#pragma once

#include <optional>
#include <vector>

#include "operation/governor/search.hpp"

namespace joulepod {

struct TuneGoal : SearchGoal {
  int most_probes = 12;
};

struct TuneAdvice {
  TunedPoint best;
  bool finished = false;
  /// Empty for the baseline.
  std::optional<TunedSetting> next;
};

/// The search, with a limit on its probes, and with baselines between them. The first probe must be
/// of the baseline.
Result<TuneAdvice> advise(TuneGoal goal, const std::vector<Probe>& probes);

}  // namespace joulepod
