#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "base/core/result.hpp"
#include "operation/ledger/job_estimate.hpp"

namespace joulepod {

/// What slurmd tells a node's Prolog and Epilog. The name, the comment and the profile are the
/// user's text.
struct HookEnvironment {
  std::string job_id;
  /// "7_1" for a task of an array, and "11+1" for a part of a heterogeneous job. Slurm 22.05 tells
  /// a node's hooks only of the second, and gives them no name; see `ask_job_facts`.
  std::optional<std::string> alias;
  std::string name;
  /// The id that names the job's cgroup from Slurm 26.05 on. Empty where Slurm gives none.
  std::string sluid;
  std::string cluster;
  std::string user;
  /// Empty where Slurm did not say.
  std::optional<uid_t> uid;
  std::string account;
  std::string partition;
  /// Slurm's name for this node, and the host list of all the job's nodes.
  std::string node;
  std::string nodes;
  std::string restart_count;
  std::string comment;
  /// From --power-profile.
  std::optional<std::string> profile;
  /// From --max-slowdown and from `submit`. Empty also where they make no sense.
  std::optional<double> max_slowdown;
  std::optional<JobEstimate> estimate;
  /// From --lower-idle-clock.
  bool accepts_idle_clock = false;
  /// Each is Slurm's own index, or a UUID where it knows that. Empty for a job with no GPU.
  std::string gpus;
  /// Slurm 24.11 counts MIG slices after all whole boards, and 22.05 in their board's place.
  bool slices_come_last = false;
  /// The job has shards or an MPS share, not whole devices.
  bool shares_gpus = false;
  std::string slurm_conf;
  /// "72(x2),36", in the order of `nodes`. Slurm 22.05 does not give it.
  std::string cpus_per_node;
};

Result<HookEnvironment> read_hook_environment();

}  // namespace joulepod
