#pragma once

#include <optional>
#include <span>
#include <vector>

#include "operation/node/interval_energy.hpp"
#include "operation/node/node_job.hpp"

// How much of a host's energy goes to jobs that have CPUs and no GPU.

namespace joulepod {

/// The part of a host's energy that is shared by CPUs.
struct CpuEnergy {
  Amounts amounts;
  Method method = Method::unknown;
  /// What it would have been with no job, where that is known.
  std::optional<Energy> if_idle;
};

/// On a node with GPUs it is that of CPUs and memory alone, since fans and switches serve the GPUs.
CpuEnergy cpu_energy_beside_gpus(const HostEnergy& host);

struct CpuJobPart {
  const NodeJob* job = nullptr;
  Amounts amounts;
};

/// With free CPUs f, the idle part is f x min(E, E if idle). The jobs share the rest by their CPUs.
/// Nested jobs get a copy at the same rate. There is a part for each job that ran without a GPU.
std::vector<CpuJobPart> share_by_cpus(const CpuEnergy& energy, std::span<const NodeJob> jobs);

}  // namespace joulepod
