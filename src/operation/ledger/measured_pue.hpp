#pragma once

#include <set>

#include "operation/ledger/factors.hpp"
#include "operation/ledger/meter_windows.hpp"

namespace joulepod {

/// The windows in which the meters of the site, or of a group, give its PUE.
struct MeasuredPue {
  /// By their numbers. Empty for the whole site.
  std::optional<std::set<std::int64_t>> nodes;
  std::vector<MeterWindow> windows;
};

/// The site's first and then the groups', the smallest last. Windows that reach into the period
/// come whole. The readings are those of an epoch, or else today's.
std::vector<MeasuredPue> measured_pue(LedgerSnapshot& ledger, Period period,
                                      std::optional<std::int64_t> epoch);

/// The stretches with the windows' PUE in place of their own. They end at `end`.
std::vector<Stretch> with_measured_pue(const std::vector<Stretch>& stretches, Instant end,
                                       const std::vector<MeterWindow>& windows);

/// The numbers of a group's nodes.
std::set<std::int64_t> nodes_in(LedgerSnapshot& ledger, const MeterScope& scope);

}  // namespace joulepod
