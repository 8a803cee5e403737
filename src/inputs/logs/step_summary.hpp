#pragma once

#include <span>

#include "base/core/quantity.hpp"

namespace joulepod {

/// The usual step, without the few that a checkpoint, an evaluation or a warm-up held up.
struct StepSummary {
  Duration mean;
  /// One step's standard deviation, as a share of the mean.
  double scatter = 0;
  int kept = 0;
  int left_out = 0;

  /// The standard error of the mean, as a share of the mean.
  [[nodiscard]] double error() const;
};

/// There must be a step.
StepSummary summarise_steps(std::span<const Duration> steps);

}  // namespace joulepod
