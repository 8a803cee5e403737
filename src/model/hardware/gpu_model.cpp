#include "model/hardware/gpu_model.hpp"

#include "model/hardware/profile_book.hpp"

namespace joulepod {
namespace {

GpuRating rating_of(const GpuModel& model, MeteredEntry entry, const Abilities& abilities) {
  GpuRating rating{.idle = model.idle_power};
  if (entry.card != nullptr) rating.rest_of_module = entry.card->rest_of_module;
  if (abilities.power) {
    rating.limit = std::max(abilities.power->highest, abilities.power->factory);
    rating.busy = usual_job_power(model.curve);
  } else if (entry.card != nullptr) {
    rating.limit = entry.card->limit;
    rating.busy = entry.card->limit * (usual_job_power(model.curve) / model.curve.limit);
  } else if (entry.gpu != nullptr) {
    rating.limit = entry.gpu->curve.limit;
    rating.busy = usual_job_power(entry.gpu->curve);
  }
  return rating;
}

}  // namespace

GpuModel model_of(const Catalog& catalog, std::string_view device_name,
                  const Abilities& abilities) {
  const GpuSpec* known = catalogued_gpu(catalog, device_name);
  // Any other GPU gets the A100's curve, scaled to its own limits: only that curve was measured.
  const GpuSpec& like = known != nullptr ? *known : catalog.gpus.front();
  GpuModel model{like.curve, like.idle_power};
  if (abilities.power) {
    model.curve.limit = abilities.power->factory;
    model.curve.lowest_limit = abilities.power->lowest;
    model.idle_power = like.idle_power * (model.curve.limit / like.curve.limit);
  }
  model.curve.top_clock = abilities.top_clock.value_or(like.curve.top_clock);
  for (const SiteCurve& own : catalog.other_curves) {
    if (names_model(device_name, own.gpu)) apply_site_curve(own, model.curve);
  }
  for (const SystemSpec& system : catalog.systems) {
    if (known == nullptr || system.gpu.generation != known->generation) continue;
    if (!model.host_power || system.gpu.name == known->name) {
      model.host_power = system.host_power / system.gpus_per_node;
    }
  }
  const MeteredEntry entry = metered_entry(catalog, device_name);
  if (entry.card != nullptr) model.idle_power = entry.card->idle_power;
  model.rating = rating_of(model, entry, abilities);
  return model;
}

}  // namespace joulepod
