#pragma once

#include <list>
#include <optional>
#include <vector>

#include "operation/governor/comparison.hpp"

namespace joulepod {

/// A stretch of steady work, or several that are alike.
struct WorkPhase {
  std::vector<PeriodReading> readings;
  /// Periods since it was last begun or recognised.
  int streak = 0;
};

/// Sorts a job's periods into phases. Two periods in a row that differ from the present phase end
/// it. The next begins with one period that is like a known phase, or with two that are alike.
class WorkPhases {
 public:
  /// What is no longer kept.
  struct Settled {
    /// Each has periods of one phase.
    std::vector<std::vector<PeriodReading>> stretches;
    /// Periods of no phase: a start-up, a checkpoint, or the change from one phase to the next.
    std::vector<PeriodReading> strays;
  };

  Settled add(const PeriodReading& reading);

  /// Null between phases.
  [[nodiscard]] const WorkPhase* current() const { return is_steady_ ? &known_.front() : nullptr; }
  /// The latest first.
  [[nodiscard]] const std::list<WorkPhase>& known() const { return known_; }
  /// The last period, if it is in no phase yet.
  [[nodiscard]] const std::optional<PeriodReading>& doubtful() const { return doubtful_; }
  [[nodiscard]] const Scatter& scatter() const { return scatter_; }

 private:
  void continue_phase(const PeriodReading& reading, Settled& settled);
  void look_for_phase(const PeriodReading& reading, Settled& settled);
  void drop_doubtful(Settled& settled);

  Scatter scatter_;
  std::list<WorkPhase> known_;
  bool is_steady_ = false;
  std::optional<PeriodReading> doubtful_;
};

}  // namespace joulepod
