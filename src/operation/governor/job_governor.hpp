#pragma once

#include <vector>

#include "operation/governor/phases.hpp"
#include "operation/governor/proof.hpp"
#include "operation/governor/search.hpp"

namespace joulepod {

struct GovernorTerms {
  double max_slowdown = 0;
  /// Otherwise it only checks a fixed profile.
  bool searches = true;
  std::vector<KnobRange> knobs;
  Duration period;
  /// How many periods pass before a choice takes effect.
  int lag = 0;
  CounterBias counter_bias;
};

/// One job's governor. It is given each period's reading, and says what to set next. It has no
/// clock and touches no GPU.
class JobGovernor {
 public:
  explicit JobGovernor(GovernorTerms terms) : terms_(std::move(terms)), period_(terms_.period) {}

  void record(const PeriodReading& reading);
  GovernorChoice choose();
  /// For a knob that the GPUs have refused. False if no other is left.
  bool forbid(Knob knob);

  [[nodiscard]] const Proof& proof() const { return proof_; }
  /// Too few baseline periods have been drawn to claim anything.
  [[nodiscard]] bool is_too_short() const;
  [[nodiscard]] std::vector<LearntPoint> curve() const;

 private:
  void lengthen_period_for(Duration report_gap);
  [[nodiscard]] int baseline_every(const WorkPhase* phase) const;
  [[nodiscard]] double aimed_slowdown(SpeedBasis basis) const;
  [[nodiscard]] double spare_periods() const;
  Steering search(const Comparison& comparison);

  GovernorTerms terms_;
  Duration period_;
  WorkPhases phases_;
  /// Of what `phases_` no longer keeps, and of the whole job.
  Proof settled_;
  Proof proof_;
  /// The highest that was seen.
  std::optional<Frequency> baseline_clock_;
  int periods_ = 0;
  int drawn_periods_ = 0;
  /// The last search's answer, which serves for this many more periods.
  Steering kept_;
  int kept_for_ = 0;
};

}  // namespace joulepod
