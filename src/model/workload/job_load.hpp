#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "base/core/load.hpp"
#include "model/hardware/power_curve.hpp"
#include "model/pod/cluster.hpp"
#include "model/workload/job.hpp"
#include "model/workload/step_time.hpp"

namespace joulepod {

/// A job's time in one kind of activity, and what one GPU draws in it.
struct Phase {
  std::string_view name;
  Duration duration;
  Power gpu_power;
};

/// A whole job as IT power.
struct JobLoad {
  int gpus = 0;
  /// Compute-bound, memory-bound, communication (with all waiting) and checkpoint; then the work
  /// that failures are expected to lose, and the restarts after them.
  std::array<Phase, 6> phases;
  /// For all of the job's GPUs, and the same in every phase.
  Power host_power;
  Power network_power;
  /// One step under the throttle.
  StepTime step;

  [[nodiscard]] const Phase& communication() const { return phases[2]; }
  [[nodiscard]] const Phase& checkpoint() const { return phases[3]; }
  [[nodiscard]] Duration lost_to_failures() const {
    return phases[4].duration + phases[5].duration;
  }
  /// The time of its steps, each run once.
  [[nodiscard]] Duration work() const;
  /// In whole seconds, as schedulers count.
  [[nodiscard]] Duration duration() const;
  [[nodiscard]] Power it_power(const Phase& phase) const;
  [[nodiscard]] Energy it_energy() const;
  [[nodiscard]] Power mean_power() const;
  [[nodiscard]] Power peak_power() const;
  /// The share of the time in which the GPUs compute, leaving out work that is lost.
  [[nodiscard]] double duty_cycle() const;
  /// Phases alternate within seconds, so the site sees their mean.
  [[nodiscard]] Load load() const { return Load::steady(duration(), mean_power()); }
};

/// How a GPU runs each kind of work under one throttle.
struct Pace {
  OperatingPoint compute;
  OperatingPoint memory;

  Pace(const PowerCurve& curve, const Throttle& throttle)
      : compute(curve.operate(Work::compute_bound, throttle)),
        memory(curve.operate(Work::memory_bound, throttle)) {}
};

/// What a job should expect of failures, and what its checkpoints make of them.
struct FailureOutlook {
  /// Of the whole job.
  Duration mtbf;
  double failures = 0;
  /// Empty where a checkpoint's pause is not known.
  std::optional<Duration> best_interval;
  /// How much sooner the job would end with that interval.
  Duration saved_at_best;
};

/// The 80% range of a job's duration.
struct DurationRange {
  Duration shortest;
  Duration longest;
};

/// What is the same for every layout and throttle of a job on so many GPUs.
class LoadModel {
 public:
  LoadModel(const Job& job, int gpus, const Cluster& cluster);

  /// With the expected failures. `step` is the time of one step with no throttle.
  [[nodiscard]] JobLoad load(const StepTime& step, const Pace& pace) const;
  /// `low` and `high` are the 80% range of the step time, as factors on it. The doubts in the
  /// failure rate, the restart time and the count of failures widen it, as independent errors.
  [[nodiscard]] DurationRange range(const JobLoad& expected, double low, double high) const;
  /// Empty for a job that is taken never to fail.
  [[nodiscard]] std::optional<FailureOutlook> outlook(const JobLoad& expected) const;
  /// For a job whose steps take `work` in all.
  [[nodiscard]] Checkpoints checkpoints_in(Duration work) const;
  /// The same checkpoints, in a run that meets no failure.
  [[nodiscard]] LoadModel without_failures() const;

 private:
  [[nodiscard]] Downtime downtime_in(Duration work) const;

  int gpus_;
  double steps_;
  std::optional<double> checkpoint_steps_;
  std::optional<Reliability> reliability_;
  Frequency failure_rate_;
  std::optional<Duration> known_pause_;
  Checkpoints checkpoints_;
  DowntimeModel downtime_;
  Power idle_power_;
  Power communication_power_;
  Power host_power_;
  Power network_power_;
};

/// One layout's run from start to end with no failure, which is what a receipt of a completed job
/// shows. `step` is the time of one step with no throttle.
JobLoad job_load(const Job& job, const StepTime& step, int gpus, const Cluster& cluster,
                 const Pace& pace);

}  // namespace joulepod
