#include "planning/plan/scaling.hpp"

#include <algorithm>
#include <cmath>

#include "base/core/limits.hpp"

namespace joulepod {
namespace {

/// Its efficiency is still in sequences a second for each GPU.
std::optional<ScaledJob> scaled_job(Job job, int gpus, double global_batch, const Cluster& cluster,
                                    const TrainingConstants& constants) {
  if (global_batch > limits::model_dimension) return std::nullopt;
  auto& [training, framework, pins] = std::get<ModelledStep>(job.step);
  training.global_batch = static_cast<int>(global_batch);
  pins = {.sync_interval = pins.sync_interval, .most_sync_interval = pins.most_sync_interval};
  job.gpus = {gpus, gpus};
  const auto search = search_layouts(job, cluster, constants);
  if (!search) return std::nullopt;
  const Configuration& fastest = search->configurations.front();
  const Duration step = fastest.step.total();
  return ScaledJob{training.global_batch, fastest.layout.value(), step,
                   global_batch / (gpus * fastest.step.steps_factor * step / units::s)};
}

void count_against_smallest(std::vector<ScalingPoint>& points,
                            std::optional<ScaledJob> ScalingPoint::*kind) {
  std::optional<double> reference;
  for (ScalingPoint& point : points) {
    std::optional<ScaledJob>& scaled = point.*kind;
    if (!scaled) continue;
    reference = reference.value_or(scaled->efficiency);
    scaled->efficiency /= *reference;
  }
}

}  // namespace

std::vector<ScalingPoint> scaling_of(const Job& job, int own_gpus, const Cluster& cluster,
                                     const TrainingConstants& constants) {
  const auto* modelled = std::get_if<ModelledStep>(&job.step);
  if (modelled == nullptr) return {};
  const double batch = modelled->training.global_batch;
  const int per_node = cluster.system.gpus_per_node;
  const double batch_per_node = std::max(1.0, std::round(batch * per_node / own_gpus));

  std::vector<ScalingPoint> points;
  for (int doubled = 1; doubled < 2 * cluster.nodes; doubled *= 2) {
    const int nodes = std::min(doubled, cluster.nodes);
    const int gpus = nodes * per_node;
    points.push_back({nodes, gpus, scaled_job(job, gpus, batch, cluster, constants),
                      scaled_job(job, gpus, nodes * batch_per_node, cluster, constants)});
  }
  count_against_smallest(points, &ScalingPoint::strong);
  count_against_smallest(points, &ScalingPoint::weak);
  return points;
}

}  // namespace joulepod
