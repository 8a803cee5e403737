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
  /// Compute-bound, memory-bound, communication (with all waiting) and checkpoint.
  std::array<Phase, 4> phases;
  /// For all of the job's GPUs, and the same in every phase.
  Power host_power;
  Power network_power;
  /// One step under the throttle.
  StepTime step;

  [[nodiscard]] const Phase& communication() const { return phases[2]; }
  [[nodiscard]] const Phase& checkpoint() const { return phases[3]; }
  /// In whole seconds, as schedulers count.
  [[nodiscard]] Duration duration() const;
  [[nodiscard]] Power it_power(const Phase& phase) const;
  [[nodiscard]] Energy it_energy() const;
  [[nodiscard]] Power mean_power() const;
  [[nodiscard]] Power peak_power() const;
  /// The share of the time in which the GPUs compute.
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

/// What is the same for every layout and throttle of a job on so many GPUs.
class LoadModel {
 public:
  LoadModel(const Job& job, int gpus, const Cluster& cluster);

  /// `step` is the time of one step with no throttle.
  [[nodiscard]] JobLoad load(const StepTime& step, const Pace& pace) const;

 private:
  int gpus_;
  double steps_;
  std::optional<Duration> checkpoint_every_;
  Duration checkpoint_pause_;
  Power idle_power_;
  Power communication_power_;
  Power host_power_;
  Power network_power_;
};

/// The same for one layout: `step` is the time of one step with no throttle.
JobLoad job_load(const Job& job, const StepTime& step, int gpus, const Cluster& cluster,
                 const Pace& pace);

}  // namespace joulepod
