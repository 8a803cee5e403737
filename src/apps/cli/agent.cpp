#include "operation/agent/agent.hpp"
#include "apps/cli/own_jobs.hpp"

#include <malloc.h>

#include "apps/cli/command.hpp"
#include "apps/config/config.hpp"
#include "operation/agent/query_workers.hpp"
#include "operation/schedulers/kubernetes/pod_watch.hpp"

namespace joulepod {
namespace {

AgentSetup read_agent_setup(const NodeSettings& settings,
                            const std::optional<ListenAddress>& listen) {
  Config config = config_despite_errors(settings, {.gpus = true,
                                                   .server = true,
                                                   .agent = true,
                                                   .waste = true,
                                                   .governor = true,
                                                   .kubernetes = true});
  if (listen) config.agent.listen = listen;
  AgentSetup setup{.node = config,
                   .agent = config.agent,
                   .server = config.server,
                   .waste = config.waste,
                   .governor = config.governor,
                   .schedulers = schedulers_for(config)};
  if (!config.kubernetes.enabled) return setup;
  setup.server.service_account_token_file = config.kubernetes.token_file;
  setup.watch_jobs = [kubernetes = config.kubernetes,
                      node = config.node_name](JobWatch::Callbacks callbacks) {
    return watch_pods(kubernetes, node, std::move(callbacks));
  };
  return setup;
}

void add_agent_answer(const Command& agent) {
  const auto settings = std::make_shared<NodeSettings>();
  const auto uid = std::make_shared<OptionalSetting>();
  const Command command =
      agent.subcommand("answer", "Answer a user's query about their own jobs; the agent runs this");
  command.option("--uid", "N", "Whose query it is", *uid, /*required=*/true);
  command.options(node_keys, *settings);
  command.action([settings, uid](Context& /*context*/) -> Result<Output> {
    const auto user = static_cast<uid_t>(TRY((*uid)->read(number_in(0, UINT32_MAX))));
    const std::string query = environment(query_variable).value_or("");
    return Output{compact(to_record(answer_user_query(*settings, query, user))) + '\n'};
  });
}

}  // namespace

void add_agent(const Command& root) {
  const auto settings = std::make_shared<NodeSettings>();
  const Command command =
      root.subcommand("agent", "Watch over this node's GPUs and serve its users");
  command.options(node_keys, *settings);
  const auto listen = std::make_shared<OptionalSetting>();
  command.option("--listen", "HOST:PORT", "Serve /metrics there", *listen);
  command.action([settings, listen](Context& context) -> Result<Output> {
    std::optional<ListenAddress> address;
    TRY(update(*listen, parse_listen_address, address));
    // Its threads mostly wait, and each would keep a heap of its own.
    ::mallopt(M_ARENA_MAX, 1);
    TRY(run_agent(*settings, [&] { return read_agent_setup(*settings, address); }));
    return Output{context.json ? "{}\n" : ""};
  });
  add_agent_answer(command);
}

}  // namespace joulepod
