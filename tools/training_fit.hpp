#pragma once

#include <functional>
#include <vector>

#include "model/workload/run_prediction.hpp"

// Fits the training model's constants to runs, and predicts runs that a fit has not seen.
namespace joulepod {

using Runs = std::vector<TrainingRun>;

/// Moves the step-time constants of the kernels, the generations and the runs' frameworks.
TrainingConstants fit_step_times(TrainingConstants priors, const Runs& runs);
/// Moves only the constants of the runs' frameworks: those of memory, and those of step time.
TrainingConstants fit_frameworks(TrainingConstants priors, const Runs& runs);

/// A run, and what constants that were fitted without its model make of it.
struct HeldOut {
  const TrainingRun* run = nullptr;
  RunPrediction prediction;

  /// estimated / measured − 1
  [[nodiscard]] double time_error() const {
    return prediction.step.total() / run->measured_step.value() - 1;
  }
};

using TrainingFit = TrainingConstants (*)(TrainingConstants, const Runs&);

/// Fits from the priors once for each model. The range of a prediction comes from the other models'
/// errors, so it too has not seen its run.
std::vector<HeldOut> leave_each_model_out(TrainingFit fit_to, const TrainingConstants& priors,
                                          const Runs& runs);

/// Sets the 80% range of each of the runs' frameworks, and that of mixtures of experts.
void set_ranges(TrainingConstants& constants, const std::vector<HeldOut>& held_out);

}  // namespace joulepod
