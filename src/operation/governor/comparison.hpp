#pragma once

#include <optional>
#include <span>
#include <vector>

#include "operation/governor/signals.hpp"
#include "operation/ledger/saving.hpp"

// What each setting did to a job's speed and power, within one phase.

namespace joulepod {

/// How one phase's speed is judged.
struct SpeedJudge {
  SpeedBasis basis = SpeedBasis::clock;
  /// The GPUs often wait, as for requests, so the limit is on the time that the same work keeps
  /// them busy.
  bool per_busy_time = false;
  /// At the baseline.
  double utilisation = 1;
  bool trusts_counter = false;
};

/// By the best basis that these readings have, and that is high and steady enough to trust.
SpeedJudge judge_for(std::span<const PeriodReading> readings, const Scatter& scatter);

/// The periods at one setting, against those at the baseline.
struct SettingEffect {
  Steering setting;
  int periods = 0;
  Duration time;
  Power it_power;
  Power gpu_power;
  int busy_gpus = 0;
  /// It is the clock's where none of these periods has the phase's own signal.
  SpeedBasis basis = SpeedBasis::clock;
  /// The speed that the slowdown limit is on, and the work done in a second. Each is 1 at the
  /// baseline.
  double speed = 1;
  double throughput = 1;
  /// The ratio of the clocks, which speed does not fall below.
  double slowest = 1;
  /// Standard errors of these periods' own means, as shares.
  double speed_error = 0;
  double throughput_error = 0;
  double power_error = 0;
};

struct Comparison {
  SpeedJudge judge;
  SettingEffect baseline;
  /// In the order in which they were first tried.
  std::vector<SettingEffect> others;
  /// The standard error of the speed of one period.
  double period_error = 0;
};

/// Empty if no reading is of the baseline.
std::optional<Comparison> compare_settings(std::span<const PeriodReading> readings,
                                           const Scatter& scatter);

}  // namespace joulepod
