#include "node/agent.hpp"

#include "cli/command.hpp"

namespace joulepod {

void add_agent(const Command& root) {
  const auto settings = std::make_shared<NodeSettings>();
  const Command command =
      root.subcommand("agent", "Watch over this node's GPUs and serve its users");
  command.options(node_keys, *settings);
  command.action([settings](Context& context) -> Result<Output> {
    TRY(run_agent(*settings));
    return Output{context.json ? "{}\n" : ""};
  });
}

}  // namespace joulepod
