#include "node/agent.hpp"

#include "cli/command.hpp"

namespace joulepod {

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
    TRY(run_agent(*settings, address));
    return Output{context.json ? "{}\n" : ""};
  });
}

}  // namespace joulepod
