#include "workload/run_prediction.hpp"

namespace joulepod {
namespace {

/// Published runs that do not state them stay within these.
constexpr int largest_micro_batch = 4;
constexpr int largest_vp = 4;

}  // namespace

Result<RunPrediction> predict_run(const TrainingRun& run, const TrainingConstants& constants) {
  const Training& training = run.training;
  const Platform platform = TRY(
      located(run.place, platform_for(run.cluster, training.precision, run.framework, constants)));
  RunPrediction best{.layout = run.layout, .step = step_time(training, run.layout, platform)};

  const int stage_layers = (training.model.layers + run.layout.pp - 1) / run.layout.pp;
  const int most_vp = run.vp_unstated && run.layout.pp > 1 ? largest_vp : run.layout.vp;
  const int most_micro_batch =
      run.micro_batch_unstated ? largest_micro_batch : run.layout.micro_batch;
  for (Layout tried = run.layout; tried.vp <= most_vp; ++tried.vp) {
    if (tried.vp != run.layout.vp && stage_layers % tried.vp != 0) continue;
    for (tried.micro_batch = run.layout.micro_batch; tried.micro_batch <= most_micro_batch;
         tried.micro_batch *= 2) {
      if (tried == run.layout || memory_use(training, tried, platform).total() > platform.memory) {
        continue;
      }
      const StepTime step = step_time(training, tried, platform);
      if (step.total() < best.step.total()) best = {.layout = tried, .step = step};
    }
  }
  best.low = platform.framework.low * best.step.total();
  best.high = platform.framework.high * best.step.total();
  best.memory = memory_use(training, best.layout, platform);
  return best;
}

}  // namespace joulepod
