#pragma once

#include "inputs/sacct/job_state.hpp"
#include "operation/ledger/usage_group.hpp"

// What imports leave in a ledger. Usage rows are derived from these, so the order
// in which they arrive makes no difference.

namespace joulepod {

struct ImportedJob {
  std::string cluster;
  std::string job_id;
  std::optional<std::string> alias;
  std::string name;
  JobOwner owner;
  ReportedState state;
  /// Without dates, the period starts in 1970 and only its length means anything.
  bool dated = true;
  Period period;
  std::optional<Instant> submit;
  std::optional<Duration> time_limit;
  /// Empty if the nodes are not known.
  std::string node_list;
  /// A MIG slice counts as its share of a board.
  double gpus = 0;
  std::string gpu_model;
  /// The estimates for one GPU and for its share of the host. One that is unknown is 0 here, and
  /// gives usage whose method is unknown.
  Power gpu_power;
  Power host_power;
  /// Slurm's reading, where the job had its nodes to itself.
  std::optional<std::int64_t> energy_mj;
  /// This import rejected Slurm's reading, so one from an earlier import is removed. Not stored.
  bool energy_rejected = false;
};

struct GpuAmount {
  std::int64_t gpu_ms = 0;
  std::int64_t gpu_mj = 0;

  GpuAmount& operator+=(const GpuAmount& other) {
    gpu_ms += other.gpu_ms;
    gpu_mj += other.gpu_mj;
    return *this;
  }
  GpuAmount& operator-=(const GpuAmount& other) {
    gpu_ms -= other.gpu_ms;
    gpu_mj -= other.gpu_mj;
    return *this;
  }
};

/// What one GPU used within one bucket, by a log or by Prometheus.
struct Reading {
  std::string node;
  std::int64_t bucket_ms = 0;
  std::string gpu;
  std::int64_t start_ms = 0;
  std::int64_t end_ms = 0;
  std::int64_t gpu_mj = 0;
  Method method = Method::integrated;
  /// From dcgm-exporter's hpc_job label, or from --job; otherwise empty.
  std::string job_id;
  std::string gpu_model;
  Power idle_power;
  std::optional<Power> host_power;
  /// The parts of it whose activity is known.
  ByActivity<GpuAmount> activity;

  [[nodiscard]] GpuAmount unclassified() const {
    GpuAmount rest{.gpu_ms = end_ms - start_ms, .gpu_mj = gpu_mj};
    for (const GpuAmount& part : activity.values) rest -= part;
    return rest;
  }
};

/// What storing a job or a reading did. `joined` is for a job that the meters had recorded.
enum class Stored { added, joined, updated, unchanged };

}  // namespace joulepod
