#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

namespace joulepod {

/// What Slurm names a job's traces on a node by.
struct JobTraces {
  std::string job_id;
  /// Empty where Slurm gave none.
  std::string sluid;
  uid_t uid = 0;
  std::string node;
};

/// Whether this machine has a cgroup or a step daemon of the job.
bool job_shows_on_node(const JobTraces& job, const std::string& sysfs);

/// Whether the controller says that the job still holds the node. Empty if it does not answer.
/// A job that has no step on a node shows nothing there, unless PrologFlags has Contain.
std::optional<bool> job_holds_node(const JobTraces& job, const std::string& slurm_conf);

}  // namespace joulepod
