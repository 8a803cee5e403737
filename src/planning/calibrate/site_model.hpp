#pragma once

#include <optional>
#include <string>

#include "planning/calibrate/calibrated_model.hpp"

// The calibration in a file, if one is named, as the planner's commands ask for it.
namespace joulepod {

Result<CalibratedModel> site_model(const std::optional<std::string>& path,
                                   TrainingConstants built_in);

Result<TrainingConstants> site_constants(const std::optional<std::string>& path,
                                         TrainingConstants built_in, const Job& job,
                                         const Cluster& cluster, Warnings& warnings);

/// The links alone, for inference, which training runs say nothing about. Warns if the file has no
/// collectives, curve or host power for the GPU.
Result<FabricConstants> site_links(const std::optional<std::string>& path, const SystemSpec& system,
                                   Warnings& warnings);

}  // namespace joulepod
