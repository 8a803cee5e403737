#pragma once

#include <string>
#include <vector>

#include "inputs/site/site_settings.hpp"
#include "planning/plan/goal_settings.hpp"
#include "planning/plan/planner.hpp"

namespace joulepod {

struct HardwareSettings {
  OptionalSetting cluster, catalog, profile, calibration;

  [[nodiscard]] std::optional<std::string> calibration_path() const {
    return calibration ? std::optional(calibration->path()) : std::nullopt;
  }
};

inline constexpr std::array<SettingKey<HardwareSettings>, 4> hardware_keys{{
    {"cluster", &HardwareSettings::cluster, "SYSTEM:NODES|FILE",
     "Such as dgx-h100:127, or a cluster file"},
    {"catalog", &HardwareSettings::catalog, "FILE", "Your own GPUs, switches and systems"},
    {"profile", &HardwareSettings::profile, "NAME", "Use this power profile and no other"},
    {"calibration", &HardwareSettings::calibration, "FILE",
     "Your site's measurements, as `calibrate` wrote them"},
}};

/// What a job file's [plan] table holds, and the flags that override it.
struct PlanSettings {
  HardwareSettings hardware;
  SiteSettings site;
  GoalSettings goal;
  /// Its [site] and its calibration hold where nothing else names one.
  OptionalSetting config;
};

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
Result<Job> read_job_file(const std::string& path, PlanSettings& settings,
                          const TrainingConstants& constants, Warnings& warnings);

/// Where nothing names a calibration, takes that of the config's [node].
Result<void> default_to_config_calibration(PlanSettings& settings);

/// With the curves of the calibration.
Result<Catalog> catalog_of(const HardwareSettings& settings);
/// `name` is the job's, for messages.
Result<Cluster> cluster_of(const HardwareSettings& settings, std::string_view name);
Result<Cluster> cluster_of(const HardwareSettings& settings, const Job& job, Warnings& warnings);
/// The site that the settings name, or else the config's, with its grid forecast.
Result<Site> site_of(PlanSettings settings, const Cluster& cluster, Instant now,
                     Warnings& warnings);

/// What a prediction needs: a request with no site and no goal.
template <class AnyJob>
Result<RequestFor<AnyJob>> request_on_cluster(AnyJob job, PlanSettings settings,
                                              Warnings& warnings) {
  TRY(default_to_config_calibration(settings));
  RequestFor<AnyJob> request{.job = std::move(job),
                             .calibration = settings.hardware.calibration_path()};
  request.cluster = TRY(cluster_of(settings.hardware, request.job, warnings));
  TRY(update(settings.hardware.profile, parse_profile, request.profile));
  return request;
}

template <class AnyJob>
Result<RequestFor<AnyJob>> request_at_site(AnyJob job, const PlanSettings& settings, Instant now,
                                           Warnings& warnings) {
  RequestFor<AnyJob> request = TRY(request_on_cluster(std::move(job), settings, warnings));
  request.site = TRY(site_of(settings, request.cluster, now, warnings));
  request.goal = TRY(read_goal(settings.goal, request.site, now, warnings));
  return request;
}

Result<PlanRequest> read_plan_request(const TomlTable& file, PlanSettings settings,
                                      const TrainingConstants& constants, Instant now,
                                      Warnings& warnings);

}  // namespace joulepod
