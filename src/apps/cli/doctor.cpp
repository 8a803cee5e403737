#include "apps/cli/command.hpp"
#include "operation/node/views/node_views.hpp"

namespace joulepod {

void add_doctor(const Command& root) {
  const auto settings = std::make_shared<NodeSettings>();
  const Command command =
      root.subcommand("doctor", "Check this node's driver, config and Slurm settings");
  command.options(node_keys, *settings);
  command.action([settings](Context& context) -> Result<Output> {
    const std::vector<Checkup> checkups = check_node(*settings);
    const bool healthy = std::ranges::count(checkups, Fitness::error, &Checkup::severity) == 0;
    return Output{context.json
                      ? to_text(Json{{"healthy", healthy}, {"checks", to_record(checkups)}})
                      : checkups_text(checkups),
                  healthy ? 0 : 1};
  });
}

}  // namespace joulepod
