#pragma once

#include <string>

#include "base/formats/json.hpp"
#include "model/workload/run_prediction.hpp"
#include "planning/plan/scaling.hpp"
#include "planning/plan/views/plan_story.hpp"

// Each result as text for a terminal, as JSON, and for a plan as a page.
namespace joulepod {

std::string plan_text(const PlanView& view);
std::string plan_json(const PlanView& view, const Warnings& warnings);
std::string plan_html(const PlanView& view, const Warnings& warnings);

struct WhenView {
  const StartAdvice& advice;
  const Site& site;
  const Goal& goal;
  Instant now;
  /// The site's data from then on was hidden.
  std::optional<Instant> known_until;
};

std::string when_text(const WhenView& view);
std::string when_json(const WhenView& view, const Warnings& warnings);

/// A job's fastest layout for each of its GPU counts, in rising order.
struct JobPrediction {
  const Job& job;
  const Cluster& cluster;
  const LayoutSearch& search;
  std::vector<Option> options;
  std::vector<ScalingPoint> scaling;
  std::optional<std::string> calibration;
};

/// Null for a synchronous layout.
Json local_steps_json(const Job& job, const Configuration& configuration);
/// Empty, or null, where there are no sizes to compare.
std::string scaling_text(const std::vector<ScalingPoint>& points);
Json scaling_json(const std::vector<ScalingPoint>& points);

std::string prediction_text(const JobPrediction& prediction);
std::string prediction_json(const JobPrediction& prediction, const Warnings& warnings);

struct RunPredictions {
  const std::vector<TrainingRun>& runs;
  std::vector<RunPrediction> predictions;
  std::optional<std::string> calibration;
};

std::string runs_text(const RunPredictions& view);
std::string runs_json(const RunPredictions& view, const Warnings& warnings);

}  // namespace joulepod
