#pragma once

#include <string>
#include <vector>

#include "plan/goal_settings.hpp"
#include "plan/planner.hpp"
#include "site/site_settings.hpp"

namespace joulepod {

struct HardwareSettings {
  OptionalSetting cluster, catalog, profile;
};

inline constexpr std::array<SettingKey<HardwareSettings>, 3> hardware_keys{{
    {"cluster", &HardwareSettings::cluster, "SYSTEM:NODES|FILE",
     "Such as dgx-h100:127, or a cluster file"},
    {"catalog", &HardwareSettings::catalog, "FILE", "Your own GPUs, switches and systems"},
    {"profile", &HardwareSettings::profile, "NAME", "Use this power profile and no other"},
}};

/// What a job file's [plan] table holds, and the flags that override it.
struct PlanSettings {
  HardwareSettings hardware;
  SiteSettings site;
  GoalSettings goal;
  /// Its [site] holds where nothing else names one.
  OptionalSetting config;
};

/// Reads the job, and fills the settings that no flag has set.
Result<Job> read_job_file(const std::string& path, PlanSettings& settings,
                          const TrainingConstants& constants, Warnings& warnings);

Result<Catalog> catalog_of(const HardwareSettings& settings);
Result<Cluster> cluster_of(const HardwareSettings& settings, const Job& job, Warnings& warnings);

Result<PlanRequest> read_plan_request(const std::string& path, PlanSettings settings,
                                      const TrainingConstants& constants, Instant now,
                                      Warnings& warnings);

}  // namespace joulepod
