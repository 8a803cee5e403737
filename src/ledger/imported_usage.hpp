#pragma once

#include "ledger/gpu_hosts.hpp"
#include "ledger/ledger.hpp"

// What imports leave in a ledger. Usage rows are derived from these (derived_usage), so the order
// in which they arrive makes no difference.

namespace joulepod {

struct ImportedJob {
  std::string cluster;
  std::string job_id;
  std::optional<std::string> alias;
  std::string name;
  JobOwner owner;
  std::string state;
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
  /// This import found Slurm's reading unfit, so one from an earlier import goes too. Not stored.
  bool energy_rejected = false;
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
  /// Where dcgm-exporter says whose it was.
  std::string job_id;
  std::string gpu_model;
  Power idle_power;
  std::optional<Power> host_power;
};

#define IMPORTED_JOB_QUERY                                                                        \
  "SELECT run, cluster, job_id, alias, name, user, account, partition, state, dated, i.start_ms," \
  " i.end_ms, submit_ms, time_limit_ms, node_list, gpus, gpu_model, gpu_w, host_w, energy_mj"     \
  " FROM imports i JOIN runs r ON r.id = i.run"
/// The run's id is in column 0.
ImportedJob imported_job_in(const Rows& rows);

#define READING_QUERY                                                                         \
  "SELECT name, bucket_ms, gpu, start_ms, end_ms, gpu_mj, method, job_id, gpu_model, idle_w," \
  " host_w FROM readings JOIN nodes n ON n.id = node"
Reading reading_in(const Rows& rows);

class Derivation;
enum class Stored { added, joined, updated, unchanged };

/// Inside `write`. `joined` is for a run that the ledger had from its meters.
Stored store_job(Ledger& ledger, const ImportedJob& job, Derivation& derivation);
/// Of readings that overlap, the longest is kept, but a measured one replaces an estimate, and any
/// replaces one that cannot be true.
Stored store_reading(Ledger& ledger, const Reading& reading, Derivation& derivation);
/// Stores the readings of `host` under another place.
void move_readings(Ledger& ledger, const GpuHost& host, const GpuPlace& to, Derivation& derivation);

std::vector<GpuHost> stored_gpu_hosts(Ledger& ledger);
void replace_gpu_hosts(Ledger& ledger, const std::vector<GpuHost>& hosts);
/// The nodes that an imported job or a meter names.
std::set<std::string> cluster_node_names(Ledger& ledger);

}  // namespace joulepod
