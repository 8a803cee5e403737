#pragma once

#include <span>

#include "operation/tune/tuner.hpp"

namespace joulepod {

/// The GPUs under the job: a node's, or simulated ones.
class TunedGpus {
 public:
  struct Meters {
    Duration time;
    /// Of each GPU, from any start.
    std::vector<Energy> used;
    /// Their share of the host.
    Power host;
  };

  virtual ~TunedGpus() = default;
  /// Empty for the baseline.
  virtual Result<void> apply(std::optional<TunedSetting> setting) = 0;
  /// Fails if the GPUs no longer have what was applied.
  virtual Result<Meters> read() = 0;
};

/// How long a probe lasts.
struct ProbeRules {
  Duration least_time = 5 * units::s;
  int least_steps = 5;
  int most_steps = 40;
  /// Steps that are skipped at the job's start, and after each change of setting.
  int warm_up_steps = 3;
  int settling_steps = 1;

  /// For steps that are whole executions of a command, between which the setting changes.
  static ProbeRules for_whole_runs(Duration least_time) {
    return {.least_time = least_time,
            .least_steps = 3,
            .most_steps = 12,
            .warm_up_steps = 1,
            .settling_steps = 0};
  }
};

/// Turns a job's steps into probes, and moves the GPUs from each setting to the next. When it is
/// finished they have the best.
class TuningSession {
 public:
  TuningSession(TuneGoal goal, ProbeRules rules, TunedGpus& gpus)
      : goal_(std::move(goal)), rules_(rules), gpus_(gpus) {
    warm_up();
  }

  /// Steps that have been reported together, at `now` on the meters' clock.
  Result<void> take(std::span<const Duration> steps, Duration now);
  /// Skips the warm-up steps again, for a command that has restarted.
  void warm_up();

  [[nodiscard]] const std::vector<Probe>& probes() const { return probes_; }
  [[nodiscard]] const TunedPoint& best() const { return advice_.best; }
  [[nodiscard]] bool finished() const { return advice_.finished; }

 private:
  [[nodiscard]] bool still_warming() const;
  [[nodiscard]] bool has_enough(Duration now) const;
  [[nodiscard]] double step_error() const;
  Result<void> close_probe();

  TuneGoal goal_;
  ProbeRules rules_;
  TunedGpus& gpus_;
  std::vector<Probe> probes_;
  TuneAdvice advice_;

  std::optional<TunedSetting> setting_;
  /// What must pass before the probe opens.
  std::ptrdiff_t steps_to_skip_ = 0;
  Duration time_to_skip_;
  std::optional<Duration> skipping_since_;
  int warm_ups_left_ = 0;
  /// The open probe.
  std::optional<TunedGpus::Meters> opened_;
  std::vector<Duration> steps_;
  /// Fixed at the first probe.
  std::vector<bool> busy_;
};

}  // namespace joulepod
