#pragma once

#include "model/workload/memory.hpp"
#include "model/workload/step_time.hpp"
#include "model/workload/training_run.hpp"

namespace joulepod {

struct RunPrediction {
  Layout layout;
  StepTime step;
  /// The 80% range.
  Duration low;
  Duration high;
  MemoryUse memory;
};

/// Parts of the layout that the row leaves open take the values that a person would have tuned
/// them to: the fastest that fit.
Result<RunPrediction> predict_run(const TrainingRun& run, const TrainingConstants& constants);

/// The same in two steps, for training runs that share a platform.
Result<Platform> platform_of(const TrainingRun& run, const TrainingConstants& constants);
RunPrediction predict_run(const TrainingRun& run, const Platform& platform);

}  // namespace joulepod
