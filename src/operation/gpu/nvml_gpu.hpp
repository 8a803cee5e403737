#pragma once

#include <string>

#include "operation/gpu/gpu.hpp"

namespace joulepod {

inline constexpr const char* system_nvml_library = "libnvidia-ml.so.1";
/// The folder beside a simulated driver's library that stands for /proc/driver/nvidia/gpus.
inline constexpr const char* simulated_boards = "simulated-boards";

/// The machine's GPUs. NVML is shut down when the last of them is destroyed.
Result<GpuSet> open_nvml_gpus(const std::string& library_path);

}  // namespace joulepod
