#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "model/workload/run_prediction.hpp"

// Corrects the step-time model from training runs of one framework on one model of GPU.
//
// A step's time has two factors: one on all of it, and one more on its transfers. Each is the
// product of the site's factor and the job's own, and all are fitted together as a linear mixed
// model of the logarithms. So a measured job keeps its own error, and other jobs get only the part
// that the measured ones have in common.
namespace joulepod {

/// Natural logarithms.
struct TimeFactors {
  double overall = 0;
  double communication = 0;
};

struct RunPriors {
  TimeFactors site;
  TimeFactors job;
  double noise = 0;
  double measured_job_low = 1;
  double measured_job_high = 1;
};

/// From catalog/calibration.toml.
Result<RunPriors> load_run_priors();

/// The same for training runs that differ only in their GPU count, batch and layout.
std::string job_key(const Training& training);

struct RunFit {
  TimeFactors site;
  /// By `job_key`, with the site's factors included.
  std::map<std::string, TimeFactors> jobs;
  RunPriors priors;

  [[nodiscard]] Correction correction_for(const Training& training) const;
};

/// Every training run must have a measured step.
Result<RunFit> fit_runs(std::span<const TrainingRun> runs, const TrainingConstants& constants);

/// Each training run's step as the others predict it. It is exact to first order in the factors.
Result<std::vector<Duration>> held_out_steps(std::span<const TrainingRun> runs,
                                             const TrainingConstants& constants, const RunFit& fit);

}  // namespace joulepod
