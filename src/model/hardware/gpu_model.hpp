#pragma once

#include "model/hardware/catalogued_gpu.hpp"
#include "model/hardware/gpu_abilities.hpp"

namespace joulepod {

/// What a GPU can draw, for checking its readings and for standing in for them.
struct GpuRating {
  /// The highest power limit. Empty where neither the device nor the catalogue says.
  std::optional<Power> limit;
  Power idle;
  /// Under a usual job. Empty where the limit is.
  std::optional<Power> busy;
  /// What else its energy counter covers, where the GPU is part of a module with a CPU.
  std::optional<Power> rest_of_module;
};

/// What the catalogue and the device together say about how it behaves.
struct GpuModel {
  /// The catalogue's shape, within the device's own limits and clock.
  PowerCurve curve;
  Power idle_power;
  /// The rest of a usual node, for each of its GPUs. Empty for a GPU that is not in the catalogue.
  std::optional<Power> host_power;
  GpuRating rating;
};

GpuModel model_of(const Catalog& catalog, std::string_view device_name, const Abilities& abilities);

}  // namespace joulepod
