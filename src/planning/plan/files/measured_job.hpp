#pragma once

#include <optional>
#include <string>

#include "inputs/hardware/hardware_settings.hpp"
#include "planning/calibrate/modelled_job.hpp"

namespace joulepod {

/// For `calibrate`: the job of a job file in the fastest layout that keeps its pins, by the
/// built-in constants. With no `gpus`, the file must name one count.
Result<ModelledJob> measured_job(const std::string& path, const HardwareSettings& hardware,
                                 std::optional<int> gpus, Warnings& warnings);

}  // namespace joulepod
