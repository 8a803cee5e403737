#pragma once

#include "operation/node/node.hpp"

// What the agent does in one pass over its node, and when. It has no thread or socket.

namespace joulepod {

/// What the agent has learnt since its last pass.
struct AgentEvents {
  /// The keys of their stays.
  std::set<std::string> dead_jobs;
  std::optional<NodePolicy> policy;
  bool stopping = false;
};

struct JobNotice {
  JobOnNode job;
  std::string text;
};

/// The edit of a pass. Returns what jobs' users are to be told.
std::vector<JobNotice> apply_agent_events(NodeView& view, const AgentEvents& events);

/// As uptimes.
struct AgentSchedule {
  Duration next_pass;
  Duration next_sample;

  /// After a pass that gave `report`, and that read the meter if `sampled`. `interval` is the
  /// agent's.
  void plan(const NodeReport& report, bool sampled, const MeterConfig& meter, Duration interval,
            const Moment& now);
};

}  // namespace joulepod
