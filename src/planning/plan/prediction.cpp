#include "planning/plan/prediction.hpp"

#include "planning/calibrate/calibrated_model.hpp"

namespace joulepod {

Result<JobPrediction> predict_job(const PlanRequest& request, Warnings& warnings) {
  const Job& job = request.job;
  const Cluster& cluster = request.cluster;
  const TrainingConstants constants =
      TRY(calibrated_constants(request.calibration, job, cluster, warnings));
  const LayoutSearch search = TRY(search_or_trust_pins(job, cluster, constants, warnings));
  return JobPrediction{
      .options = fastest_options(job, cluster, search, request.profile.value_or(Profile::standard)),
      .low = search.low,
      .high = search.high,
      .scaling = scaling_of(job, search.configurations.back().gpus, cluster, constants)};
}

}  // namespace joulepod
