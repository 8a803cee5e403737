#pragma once

#include "planning/plan/views/outcome_story.hpp"
#include "planning/serving/planner.hpp"
#include "planning/serving/runs.hpp"

// An inference job's plan and prediction, and a table of inference runs.
namespace joulepod {

struct ServingView {
  const ServingRequest& request;
  const ReplicaSearch& search;
  const ServingPlan& plan;
  Instant now;
  Duration search_cpu_time;

  [[nodiscard]] bool is_service() const { return request.job.demand.has_value(); }
  [[nodiscard]] Objective traded() const {
    return traded_for_time(request.goal.objective, request.site);
  }
};

std::string serving_plan_text(const ServingView& view);
std::string serving_plan_json(const ServingView& view, const Warnings& warnings);
std::string serving_plan_html(const ServingView& view, const Warnings& warnings);

struct ServingPrediction {
  const InferenceJob& job;
  const Cluster& cluster;
  const ReplicaSearch& search;
  Profile profile = Profile::standard;
  std::optional<std::string> calibration;
};

std::string serving_prediction_text(const ServingPrediction& prediction);
std::string serving_prediction_json(const ServingPrediction& prediction, const Warnings& warnings);

struct InferencePredictions {
  const std::vector<InferenceRun>& runs;
  const ServingConstants& constants;
  std::optional<std::string> calibration;
  std::vector<InferencePrediction> predictions;
};

std::string inference_runs_text(const InferencePredictions& view);
std::string inference_runs_json(const InferencePredictions& view, const Warnings& warnings);

}  // namespace joulepod
