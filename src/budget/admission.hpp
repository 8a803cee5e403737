#pragma once

#include "budget/power_limit.hpp"
#include "node/config.hpp"
#include "pod/cluster.hpp"
#include "slurm/controller.hpp"
#include "slurm/job_submit.hpp"

// Slurm admits a job only if there are licenses for the watts that it adds to an idle cluster at
// the lowest cap that it may be given. Reservations withhold what a limit does not allow.

namespace joulepod {

/// How far away job_submit.lua sets a start, so that the server sees the job before it is due.
inline Duration start_grace(const Config& config) {
  return ceil_to(4 * config.starts.interval, units::s);
}

/// What job_submit.lua needs to know. Licenses need the config to name the cluster.
Result<JobSubmitSettings> job_submit_settings(const Config& config);

/// The cluster of the config's [accounting] table, which must give its size.
Result<Cluster> configured_cluster(const Config& config, const Catalog& catalog);

/// `limits` are the enforced ones on the whole cluster, as IT power. Slurm adds up all reservations
/// that a job's time overlaps, so each window withholds only what it takes from the constant limit.
std::vector<LicenseReservation> wanted_reservations(const std::map<std::string, PowerLimit>& limits,
                                                    const Cluster& cluster,
                                                    const BudgetConfig& config,
                                                    std::int64_t licenses, Instant now);

}  // namespace joulepod
