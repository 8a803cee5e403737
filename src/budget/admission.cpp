#include "budget/admission.hpp"

#include "budget/policy.hpp"
#include "node/accounting.hpp"

namespace joulepod {
namespace {

/// Slurm has no reservation without an end. This one moves on long before a job can reach it.
constexpr Duration standing_reservation = 800 * units::day;
constexpr Duration standing_renewal = 100 * units::day;

int watts_above_idle(const GpuSpec& gpu, bool is_protected, std::optional<double> max_slowdown) {
  const SpeedLadder ladder(gpu.curve, Work::compute_bound);
  const int rung = BudgetJob{1, &ladder, is_protected, max_slowdown}.promised_rung();
  return static_cast<int>(std::ceil((ladder.cap(rung) - gpu.idle_power) / units::W));
}

}  // namespace

Result<Cluster> configured_cluster(const Config& config, const Catalog& catalog) {
  if (auto cluster = TRY(cluster_in(config, catalog))) return std::move(*cluster);
  return bad_input(
      "{}: licenses need the cluster's size; add cluster = \"dgx-h100:127\" or the like to "
      "[accounting]",
      config.path);
}

Result<JobSubmitSettings> job_submit_settings(const Config& config) {
  JobSubmitSettings settings{.protected_partitions = config.budget.protected_partitions};
  if (config.starts.enabled) settings.grace = start_grace(config);
  if (!config.budget.license) return settings;
  const SystemSpec system =
      TRY(configured_cluster(config, TRY(load_catalog(config.catalogs)))).system;
  settings.license = config.budget.license;
  settings.watts_per_gpu = watts_above_idle(system.gpu, false, config.budget.max_slowdown);
  settings.watts_per_protected_gpu = watts_above_idle(system.gpu, true, {});
  settings.gpus_per_node = system.gpus_per_node;
  return settings;
}

std::vector<LicenseReservation> wanted_reservations(const std::map<std::string, PowerLimit>& limits,
                                                    const Cluster& cluster,
                                                    const BudgetConfig& config,
                                                    std::int64_t licenses, Instant now) {
  const GpuSpec& gpu = cluster.system.gpu;
  const Power idle = config.other_power + cluster.gpus() * gpu.idle_power +
                     cluster.nodes * config.host_power.value_or(cluster.system.host_power);
  const std::int64_t all_jobs =
      std::min(licenses, std::int64_t{cluster.gpus()} * watts_above_idle(gpu, true, {}));
  const auto allowed_by = [&](const PowerLimit& limit) {
    return static_cast<std::int64_t>(
        std::clamp((limit.power - idle) / units::W, 0.0, static_cast<double>(all_jobs)));
  };
  const auto is_constant = [&](const PowerLimit& limit) {
    return !limit.until && limit.holds_at(now);
  };
  std::int64_t standing = all_jobs;
  for (const auto& [name, limit] : limits) {
    if (is_constant(limit)) standing = std::min(standing, allowed_by(limit));
  }

  const Instant far = floor_to(now, standing_renewal) + standing_reservation;
  std::vector<LicenseReservation> wanted;
  for (const auto& [name, limit] : limits) {
    if (is_constant(limit) || limit.has_ended(now) || allowed_by(limit) >= standing) continue;
    wanted.push_back({reservation_prefix + ("window-" + name),
                      {limit.from.value_or(now), limit.until.value_or(far)},
                      standing - allowed_by(limit)});
  }
  if ((standing < all_jobs || !wanted.empty()) && licenses > standing)
    wanted.push_back(
        {reservation_prefix + std::string("standing"), {now, far}, licenses - standing});
  return wanted;
}

}  // namespace joulepod
