#pragma once

#include "inputs/hardware/hardware_settings.hpp"
#include "inputs/site/site_settings.hpp"
#include "model/workload/job.hpp"
#include "planning/plan/files/goal_settings.hpp"
#include "planning/plan/request.hpp"

// From settings as the user typed them to a typed request. Only the files that they name are read.
namespace joulepod {

/// What a job file's [plan] table holds, and the flags that override it.
struct PlanSettings {
  HardwareSettings hardware;
  SiteSettings site;
  GoalSettings goal;
};

/// Warns if the job's range of GPUs goes past the cluster.
Result<Cluster> cluster_of(const HardwareSettings& settings, const Job& job, Warnings& warnings);
/// With its grid forecast.
Result<Site> site_of(const PlanSettings& settings, const Cluster& cluster, Instant now,
                     Warnings& warnings);

/// What a prediction needs: a request with no site and no goal.
template <class AnyJob>
Result<RequestFor<AnyJob>> request_on_cluster(AnyJob job, const HardwareSettings& settings,
                                              Warnings& warnings) {
  RequestFor<AnyJob> request{.job = std::move(job)};
  request.cluster = TRY(cluster_of(settings, request.job, warnings));
  request.calibration = TRY(calibration_of(settings));
  TRY(update(settings.profile, parse_profile, request.profile));
  return request;
}

template <class AnyJob>
Result<RequestFor<AnyJob>> request_at_site(AnyJob job, const PlanSettings& settings, Instant now,
                                           Warnings& warnings) {
  RequestFor<AnyJob> request = TRY(request_on_cluster(std::move(job), settings.hardware, warnings));
  request.site = TRY(site_of(settings, request.cluster, now, warnings));
  request.goal = TRY(read_goal(settings.goal, request.site, now, warnings));
  return request;
}

}  // namespace joulepod
