#include "planning/calibrate/site_model.hpp"

namespace joulepod {
namespace {

Result<Calibration> calibration_if_named(const std::optional<std::string>& path) {
  return path ? read_calibration(*path) : Calibration{};
}

}  // namespace

Result<CalibratedModel> site_model(const std::optional<std::string>& path,
                                   TrainingConstants built_in) {
  Calibration calibration = TRY(calibration_if_named(path));
  return CalibratedModel(std::move(built_in), std::move(calibration));
}

Result<TrainingConstants> site_constants(const std::optional<std::string>& path,
                                         TrainingConstants built_in, const Job& job,
                                         const Cluster& cluster, Warnings& warnings) {
  return TRY(site_model(path, std::move(built_in))).constants_for(job, cluster, warnings);
}

Result<FabricConstants> site_links(const std::optional<std::string>& path, const SystemSpec& system,
                                   Warnings& warnings) {
  const Calibration calibration = TRY(calibration_if_named(path));
  const GpuSpec& gpu = system.gpu;
  if (path && !calibration.corrects_hardware(gpu)) {
    warnings.push_back(fmt::format("{} holds nothing for inference on {}, so it changes nothing",
                                   printable(*path), gpu.name));
  }
  return CalibratedModel(TRY(load_training_constants()), calibration)
      .linked_constants(system)
      .fabric;
}

}  // namespace joulepod
