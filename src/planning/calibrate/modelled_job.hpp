#pragma once

#include <functional>
#include <optional>

#include "model/hardware/profile.hpp"
#include "model/workload/job_load.hpp"
#include "model/workload/training_run.hpp"

namespace joulepod {

/// A job that ran, in the layout that it is taken to have had.
struct ModelledJob {
  Job job;
  /// Its measured step is the one that the built-in constants predict.
  TrainingRun run;
  StepTime step;

  [[nodiscard]] JobLoad load_under(Profile profile) const {
    const PowerCurve& curve = run.cluster.system.gpu.curve;
    return job_load(job, step, run.layout.gpus(), run.cluster,
                    Pace(curve, throttle_for(profile, curve)));
  }
};

/// Gives the job of JOB.toml on a number of GPUs, or with no number on the one that it names.
/// That takes the planner's layout search, which itself uses this folder.
using JobOnGpus = std::function<Result<ModelledJob>(std::optional<int> gpus)>;

}  // namespace joulepod
