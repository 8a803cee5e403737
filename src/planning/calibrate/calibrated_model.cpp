#include "planning/calibrate/calibrated_model.hpp"

#include "planning/calibrate/link_fit.hpp"
#include "planning/calibrate/run_rows.hpp"

namespace joulepod {

std::string RunKind::describe() const {
  return fmt::format("{}{} on {}", lora ? "LoRA with " : "", framework, gpu);
}

TrainingConstants CalibratedModel::linked_constants(const SystemSpec& system) {
  TrainingConstants constants = built_in_;
  const std::string& gpu = system.gpu.name;
  if (!calibration_.collectives.contains(gpu)) return constants;
  if (!links_.contains(gpu)) {
    links_[gpu] = fit_links(calibration_.collectives.at(gpu), system, built_in_.fabric);
  }
  constants.fabric = links_.at(gpu);
  return constants;
}

Result<const CalibratedModel::Group*> CalibratedModel::group_of(const SystemSpec& system,
                                                                const RunKind& kind) {
  if (!groups_.contains(kind)) {
    std::vector<TrainingRun> runs = TRY(stored_runs(calibration_, system, built_in_));
    std::erase_if(runs, [&](const TrainingRun& run) { return RunKind(run) != kind; });
    RunFit fit = TRY(fit_runs(runs, linked_constants(system)));
    groups_[kind] = {std::move(runs), std::move(fit)};
  }
  return &groups_.at(kind);
}

Result<TrainingConstants> CalibratedModel::constants_for(const SystemSpec& system,
                                                         const std::string& framework,
                                                         const Training& training) {
  const Group& group = *TRY(group_of(system, {system, framework, training}));
  TrainingConstants constants = linked_constants(system);
  if (!group.runs.empty()) constants.corrections.push_back(group.fit.correction_for(training));
  return constants;
}

Result<TrainingConstants> CalibratedModel::constants_for(const TrainingRun& run) {
  return constants_for(run.cluster.system, run.framework, run.training);
}

Result<TrainingConstants> calibrated_constants(const Calibration& calibration, const Job& job,
                                               const Cluster& cluster, Warnings& warnings) {
  const auto* modelled = std::get_if<ModelledStep>(&job.step);
  if (modelled == nullptr) return load_training_constants();
  const GpuSpec& gpu = cluster.system.gpu;
  CalibratedModel model(TRY(load_training_constants()), calibration);
  TrainingConstants constants =
      TRY(model.constants_for(cluster.system, modelled->framework, modelled->training));
  const bool used = !constants.corrections.empty() || calibration.corrects_hardware(gpu);
  if (calibration.file() && !used) {
    warnings.push_back(
        fmt::format("{} holds nothing for {}, so it changes {}", printable(calibration.path),
                    RunKind(cluster.system, modelled->framework, modelled->training).describe(),
                    calibration.plant ? "at most the cooling" : "nothing"));
  }
  return constants;
}

}  // namespace joulepod
