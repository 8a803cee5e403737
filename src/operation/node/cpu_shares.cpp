#include "operation/node/cpu_shares.hpp"

#include <algorithm>

namespace joulepod {

CpuEnergy cpu_energy_beside_gpus(const HostEnergy& host) {
  if (host.method == Method::unknown) return {};
  if (host.method == Method::rapl) {
    return {.amounts = {.host_mj = host.measured_mj, .host_measured_mj = host.measured_mj},
            .method = Method::rapl};
  }
  Amounts whole{.host_mj = host.mj};
  return {.amounts = take_share(whole, cpus_share_of_gpu_host), .method = Method::estimated};
}

std::vector<CpuJobPart> share_by_cpus(const CpuEnergy& energy, std::span<const NodeJob> jobs) {
  std::vector<CpuJobPart> parts;
  double known_share = 0;
  double unknown_jobs = 0;
  for (const NodeJob& job : jobs) {
    if (job.has_gpus() || job.is_new) continue;
    parts.push_back({.job = &job});
    if (job.is_nested()) continue;
    known_share += job.cpu_share.value_or(0);
    unknown_jobs += job.cpu_share ? 0 : 1;
  }
  // Jobs whose CPUs are not known divide those that are left, and never get nothing.
  const double unknown_share =
      std::max(1 - known_share, 1 / std::max(1.0, static_cast<double>(parts.size()))) /
      std::max(unknown_jobs, 1.0);
  double held = known_share + unknown_jobs * unknown_share;

  const Energy all = from_mj(energy.amounts.host_mj);
  const double idle_part = energy.if_idle && *energy.if_idle < all ? *energy.if_idle / all : 1;
  const double jobs_part = 1 - std::max(1 - held, 0.0) * idle_part;
  const double part_for_each_share = held > 0 ? jobs_part / held : 1;

  Amounts whole = energy.amounts;
  Amounts rest = take_share(whole, jobs_part);
  for (CpuJobPart& part : parts) {
    const double share = part.job->cpu_share.value_or(unknown_share);
    if (part.job->is_nested()) {
      Amounts copy = energy.amounts;
      part.amounts = take_share(copy, share * part_for_each_share);
    } else {
      part.amounts = take_share(rest, share / held);
      held -= share;
    }
  }
  return parts;
}

}  // namespace joulepod
