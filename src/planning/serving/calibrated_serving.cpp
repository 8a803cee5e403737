#include "planning/serving/calibrated_serving.hpp"

namespace joulepod {

Result<CalibratedServing> CalibratedServing::of(const ServingConstants& built_in,
                                                const Calibration& calibration) {
  CalibratedModel links(TRY(load_training_constants()), calibration);
  return CalibratedServing(built_in, calibration, std::move(links));
}

Result<const CalibratedServing::Group*> CalibratedServing::group_of(const SystemSpec& system,
                                                                    const std::string& engine) {
  const Engine named = TRY(built_in_.engine_named(engine));
  const std::pair key(system.gpu.name, named.name);
  if (!groups_.contains(key)) {
    Group group{.linked = built_in_};
    if (calibration_.collectives.contains(system.gpu.name))
      group.linked.fabric = links_.linked_constants(system).fabric;
    group.runs = TRY(stored_site_runs(calibration_, system, named.name));
    group.fit = TRY(SiteFit::of(group.runs, group.linked));
    groups_.emplace(key, std::move(group));
  }
  return &groups_.at(key);
}

Result<ServingConstants> CalibratedServing::constants_for(const SystemSpec& system,
                                                          const Inference& inference) {
  const Group& group = *TRY(group_of(system, inference.engine));
  ServingConstants constants = group.linked;
  group.fit.correct(inference, constants);
  return constants;
}

Result<ServingConstants> calibrated_constants(const Calibration& calibration,
                                              const Inference& inference, const Cluster& cluster,
                                              Warnings& warnings) {
  const SystemSpec& system = cluster.system;
  const ServingConstants built_in = TRY(load_serving_constants());
  CalibratedServing model = TRY(CalibratedServing::of(built_in, calibration));
  const bool has_runs = !TRY(model.group_of(system, inference.engine))->fit.empty();
  if (calibration.file() && !has_runs && !calibration.corrects_hardware(system.gpu)) {
    const Engine engine = TRY(built_in.engine_named(inference.engine));
    warnings.push_back(fmt::format("{} holds nothing for inference with {} on {}, so it changes {}",
                                   printable(calibration.path), engine.name, system.gpu.name,
                                   calibration.plant ? "at most the cooling" : "nothing"));
  }
  return model.constants_for(system, inference);
}

}  // namespace joulepod
