#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/workload/run_prediction.hpp"
#include "planning/plan/prediction.hpp"

// What `predict` prints for a training job, and for a table of training runs.
namespace joulepod {

std::string prediction_text(const PlanRequest& request, const JobPrediction& prediction);
std::string prediction_json(const PlanRequest& request, const JobPrediction& prediction,
                            const Warnings& warnings);

struct RunPredictions {
  const std::vector<TrainingRun>& runs;
  std::vector<RunPrediction> predictions;
  std::optional<std::string> calibration;
};

std::string runs_text(const RunPredictions& view);
std::string runs_json(const RunPredictions& view, const Warnings& warnings);

}  // namespace joulepod
