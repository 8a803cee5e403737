#include "operation/agent/agent_config.hpp"

#include "base/formats/setting.hpp"
#include "operation/ledger/accounting_config.hpp"

namespace joulepod {

AgentConfig read_agent_config(ConfigFile& file) {
  const TomlTable table = file.table(Section::agent);
  AgentConfig agent;
  table.update("interval", duration_in(0.05 * units::s, units::h), agent.interval);
  table.update("grace", duration_in(0.05 * units::s, units::day), agent.grace);
  table.update("retention", parse_retention, agent.retention);
  agent.run_users = table.list("run_users");
  agent.listen = table.get("listen", parse_listen_address);
  return agent;
}

}  // namespace joulepod
