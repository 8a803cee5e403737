#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/core/quantity.hpp"

namespace joulepod {

/// So many that Slurm admits every job until a reservation says otherwise.
inline constexpr int all_license_watts = 1'000'000'000;

/// The licenses that a job takes on one kind of hardware.
struct GpuCharge {
  int watts_per_gpu = 0;
  int watts_per_protected_gpu = 0;
  int gpus_per_node = 0;
};

struct JobSubmitSettings {
  /// Empty if no licenses are attached.
  std::optional<std::string> license;
  /// A job pays by the GPU type that it names, or else by its partition, or else the usual charge.
  std::map<std::string, GpuCharge> gpu_type_charges;
  std::map<std::string, GpuCharge> partition_charges;
  GpuCharge usual_charge;
  std::vector<std::string> protected_partitions;
  /// How long a job with a deadline waits for the server to choose its start. Empty if none does.
  std::optional<Duration> grace;
};

/// src/operation/schedulers/slurm/job_submit.lua with these settings.
std::string job_submit_script(const JobSubmitSettings& settings);
/// Text as a string of Lua's.
std::string lua_string(const std::string& text);

}  // namespace joulepod
