#include "planning/plan/files/plan_settings.hpp"

#include "model/site/forecast.hpp"

namespace joulepod {

Result<Cluster> cluster_of(const HardwareSettings& settings, const Job& job, Warnings& warnings) {
  Cluster cluster = TRY(cluster_of(settings, job.name));
  if (job.gpus.least <= cluster.gpus() && job.gpus.most > cluster.gpus()) {
    warnings.push_back(
        fmt::format("{} has {} GPUs, so the search stops there", cluster.name, cluster.gpus()));
  }
  return cluster;
}

Result<Site> site_of(const PlanSettings& settings, const Cluster& cluster, Instant now,
                     Warnings& warnings) {
  SiteSettings calibrated = settings.site;
  calibrated.calibration = settings.hardware.calibration;
  Site site = TRY(load_site(calibrated, cluster.system.liquid_fraction, warnings,
                            planning_window(settings.goal, now)));
  add_grid_forecast(site);
  return site;
}

}  // namespace joulepod
