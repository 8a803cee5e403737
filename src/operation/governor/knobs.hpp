#pragma once

#include <optional>
#include <vector>

#include "operation/governor/search.hpp"
#include "operation/node/reconciler.hpp"

namespace joulepod {

std::optional<Power> limit_in_force(const GpuStatus& gpu);

/// The knobs, and their ranges, that all of the GPUs support, from their baselines down.
std::vector<KnobRange> knobs_of(const std::vector<GpuStatus>& gpus, const Abilities& abilities);

/// For one GPU of a model that the catalogue lacks: like its first system's, scaled by the GPU's
/// limit.
Result<Power> assumed_host_power(const GpuStatus& gpu);

}  // namespace joulepod
