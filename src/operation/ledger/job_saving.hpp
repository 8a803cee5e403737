#pragma once

#include <optional>
#include <span>

#include "operation/ledger/attempt.hpp"
#include "operation/ledger/tally.hpp"

namespace joulepod {

/// A share with its 90% interval.
struct ShareInterval {
  double value = 0;
  double low = 0;
  double high = 0;
};

/// Of what the same work would have used at the baseline.
ShareInterval energy_share_of(const Uncertain<Energy>& saved, Energy used);
/// How much longer it took than at the baseline.
ShareInterval slowdown_of(const Uncertain<Duration>& lost, Duration took);

/// What a job saved on all its nodes.
struct JobSaving {
  /// Of most of its time. Empty if it claims nothing, and then so are the figures below.
  std::optional<SpeedBasis> basis;
  /// An experiment ended too soon to say anything of its time.
  bool is_too_short = false;
  /// Beside a measured part, it has one from the model.
  bool is_partly_modelled = false;
  Uncertain<Energy> it_energy;
  /// With cooling.
  std::optional<Mass> carbon;
  ShareInterval energy_share;
  ShareInterval slowdown;
  std::vector<LearntPoint> curve;

  /// How long it was held back for a cleaner grid, and its carbon had it started that much sooner.
  std::optional<Duration> deferred;
  std::optional<Mass> carbon_at_earliest_start;
};

/// `tally` is the attempt's usage. It leaves `carbon_at_earliest_start` empty.
JobSaving saving_of(const Attempt& attempt, const Tally& tally);

/// The same usage, that much sooner.
UsageGroup moved_back(UsageGroup usage, Duration span);

}  // namespace joulepod
