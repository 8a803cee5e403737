#pragma once

#include <optional>

#include "base/core/quantity.hpp"
#include "operation/wire/job_plan.hpp"

namespace joulepod {

/// What a job did on one node in one period. Its signals are of the GPUs that were busy.
struct PeriodReading {
  Steering setting;
  /// It is at the baseline because it was drawn at random.
  bool is_drawn = false;
  Duration length;
  /// Of all the job's GPUs here and their share of the host.
  Power it_power;
  int busy_gpus = 0;
  /// Of one.
  Power gpu_power;
  /// Of the slowest.
  std::optional<Frequency> clock;
  std::optional<double> utilisation;
  /// DRAM activity, or where `is_coarse`, memory utilisation in whole percent.
  std::optional<double> counter;
  bool is_coarse = false;
  /// Steps or tokens a second.
  std::optional<double> progress;
  /// The time between the job's reports of progress, where too few fell in this period.
  std::optional<Duration> report_gap;

  [[nodiscard]] bool is_quiet() const { return busy_gpus == 0; }
};

}  // namespace joulepod
