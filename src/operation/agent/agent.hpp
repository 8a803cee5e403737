#pragma once

#include "operation/activity/waste_config.hpp"
#include "operation/agent/agent_config.hpp"
#include "operation/governor/governor_config.hpp"
#include "operation/node/job_watch.hpp"
#include "operation/node/node_config.hpp"
#include "operation/schedulers/scheduler.hpp"
#include "operation/wire/server_config.hpp"

namespace joulepod {

struct AgentSetup {
  /// `node.mistake` also holds a mistake in the sections behind the other members.
  NodeConfig node;
  AgentConfig agent;
  ServerConfig server;
  WasteConfig waste;
  GovernorConfig governor;
  Schedulers schedulers;
  /// Empty where every scheduler has hooks.
  std::function<std::unique_ptr<JobWatch>(JobWatch::Callbacks)> watch_jobs;
};

/// Repairs drift, closes dead jobs, samples the meter and serves users, until SIGTERM or SIGINT.
/// SIGHUP calls `read_setup` again.
Result<void> run_agent(const NodeSettings& settings, const std::function<AgentSetup()>& read_setup);

}  // namespace joulepod
