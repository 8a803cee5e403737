#pragma once

#include "base/core/quantity.hpp"
#include "base/os/http_server.hpp"
#include "inputs/config_file.hpp"

namespace joulepod {

/// The config's [agent].
struct AgentConfig {
  Duration interval = 5 * units::s;
  /// How long a job may show no sign of life before its scheduler is asked about it.
  Duration grace = 30 * units::s;
  std::vector<std::string> run_users;
  /// How long the node's ledger keeps metered rows that the server has.
  Duration retention = 90 * units::day;
  /// For /metrics.
  std::optional<ListenAddress> listen;
};

AgentConfig read_agent_config(ConfigFile& file);

}  // namespace joulepod
