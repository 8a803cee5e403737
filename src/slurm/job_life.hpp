#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

namespace joulepod {

/// Whether this machine has a cgroup or a step daemon of the job.
bool job_shows_on_node(const std::string& job_id, uid_t uid);

/// Whether the controller says that the job still holds the node. Empty if it does not answer.
/// A job that has no step on a node shows nothing there, unless PrologFlags has Contain.
std::optional<bool> job_holds_node(const std::string& job_id, const std::string& node,
                                   const std::string& slurm_conf);

}  // namespace joulepod
