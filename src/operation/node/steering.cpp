#include "operation/node/steering.hpp"

#include <algorithm>

namespace joulepod {

const NodeJob* sole_job_on(const std::vector<NodeJob>& jobs, const std::string& gpu) {
  const auto holds_it = [&](const NodeJob& job) {
    return job.has(gpu) && !job.stay.finished && !only_observes(job.kind);
  };
  const NodeJob* found = nullptr;
  for (const NodeJob& job : jobs) {
    const auto is_inside_it = [&](const NodeJob& inner) {
      return holds_it(inner) && inner.parent == job.id();
    };
    if (!holds_it(job) || std::ranges::any_of(jobs, is_inside_it)) continue;
    if (found != nullptr) return nullptr;
    found = &job;
  }
  return found;
}

void steer_job(NodeState& state, NodeJob& job, const JobSteering& steering) {
  std::set<std::string>& changed = job.steering ? state.to_steer : state.pending;
  for (const Claim& claim : job.claims) changed.insert(claim.gpu);
  job.steering = steering;
  job.not_governed.clear();
}

void stop_steering(NodeState& state, NodeJob& job, const std::string& why) {
  const bool changes = job.steering || job.not_governed != why;
  std::set<std::string>& examined = changes ? state.pending : state.to_steer;
  for (const Claim& claim : job.claims) examined.insert(claim.gpu);
  job.steering.reset();
  job.not_governed = why;
}

void set_agent(NodeState& state, const std::optional<ProcessIdentity>& agent) {
  if (state.agent == agent) return;
  state.agent = agent;
  for (NodeJob& job : state.jobs) {
    if (job.relies_on_agent() && (job.steering || !job.not_governed.empty()))
      stop_steering(state, job, "");
  }
}

std::optional<std::string> why_not_governed(const NodeState& state, const NodeJob& job) {
  if (job.relies_on_agent() && !state.agent) return "no agent is running to watch the job";
  return job.not_governed.empty() ? std::nullopt : std::optional(job.not_governed);
}

}  // namespace joulepod
