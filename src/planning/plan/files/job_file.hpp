#pragma once

#include <string>

#include "planning/plan/files/plan_settings.hpp"

namespace joulepod {

// The parts of a job file. Mistakes are reported by the file's `finish`.
bool is_inference_job(const TomlTable& file);
std::string job_name(const TomlTable& file);
/// The table's `gpus`: 256, "128-512" or [128, 512].
GpuRange read_gpus(const TomlTable& table);
/// A training job: the name, [model], [training] and [layout].
Job read_job(const TomlTable& file, const TrainingConstants& constants, Warnings& warnings);
/// Fills the settings that no flag has set from [plan].
void read_plan_table(const TomlTable& file, PlanSettings& settings);

/// Reads a whole training job file, and fills the settings that no flag has set.
Result<Job> read_job_file(const TomlTable& file, PlanSettings& settings,
                          const TrainingConstants& constants, Warnings& warnings);

}  // namespace joulepod
