#pragma once

#include <string>

#include "gpu/gpu.hpp"

namespace joulepod {

inline constexpr const char* system_nvml_library = "libnvidia-ml.so.1";

/// The machine's GPUs. NVML is shut down when the last of them is destroyed.
Result<GpuSet> open_nvml_gpus(const std::string& library_path);

}  // namespace joulepod
