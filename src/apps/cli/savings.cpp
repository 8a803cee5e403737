#include "apps/cli/command.hpp"
#include "apps/cli/ledger_queries.hpp"
#include "operation/savings/savings_answer.hpp"

namespace joulepod {
namespace {

struct SavingsArguments : LedgerArguments {
  OptionalSetting html;
};

}  // namespace

void add_savings(const Command& root) {
  const auto arguments = std::make_shared<SavingsArguments>();
  const Command command =
      root.subcommand("savings", "Add up what jobs saved, and list those that were slowed most");
  command.options(savings_keys, arguments->query);
  command.option("--html", "FILE", "Also write it as one self-contained page", arguments->html);
  arguments->declare(command);
  command.action([arguments](Context& context) -> Result<Output> {
    const Config config = TRY(load_config(arguments->node, ledger_sections));
    return print_with_page(config, QuerySubject::savings, *arguments, arguments->format(context),
                           arguments->html, context);
  });
}

}  // namespace joulepod
