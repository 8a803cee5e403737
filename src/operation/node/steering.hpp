#pragma once

#include <optional>
#include <string>

#include "operation/node/node.hpp"

// The edits that the governor makes to a node's requests.

namespace joulepod {

/// The job whose GPU it is now: the innermost that does not only observe. Null if there is none, or
/// if several share it.
const NodeJob* sole_job_on(const std::vector<NodeJob>& jobs, const std::string& gpu);

/// Gives the job's GPUs the governor's setting. Only the first and the last such edit of a job are
/// synced.
void steer_job(NodeState& state, NodeJob& job, const JobSteering& steering);

/// Gives them their profile's fixed setting again. `why` is for the job's user, and may be empty.
void stop_steering(NodeState& state, NodeJob& job, const std::string& why);

/// Names the node's agent, or with none says that it has stopped. The jobs that relied on it then
/// lose their steering.
void set_agent(NodeState& state, const std::optional<ProcessIdentity>& agent);

/// Why a job under max-q-auto has its fixed setting. Empty if it is governed, or is about to be.
std::optional<std::string> why_not_governed(const NodeState& state, const NodeJob& job);

}  // namespace joulepod
