#include "apps/cli/command.hpp"
#include "apps/cli/ledger_queries.hpp"
#include "operation/waste/waste_answer.hpp"

namespace joulepod {
namespace {

struct WasteArguments : LedgerArguments {
  OptionalSetting html;
  bool now = false;
};

Result<Output> run(WasteArguments arguments, Context& context) {
  if (arguments.now && arguments.ledger)
    return bad_input("--now asks the nodes, so leave --ledger out");
  if (arguments.now) arguments.query.now = Setting{"true", "--now"};
  const Config config = TRY(load_config(arguments.node, ledger_sections));
  return print_with_page(config, QuerySubject::waste, arguments, arguments.format(context),
                         arguments.html, context);
}

}  // namespace

void add_waste(const Command& root) {
  const auto arguments = std::make_shared<WasteArguments>();
  const Command command =
      root.subcommand("waste", "Rank jobs, users and accounts by their idle, empty and hung GPUs");
  command.flag("--now", "What running jobs are wasting, in place of a period", arguments->now);
  command.options(waste_keys, arguments->query);
  command.option("--html", "FILE", "Also write it as one self-contained page", arguments->html);
  arguments->declare(command);
  command.action([arguments](Context& context) { return run(*arguments, context); });
}

}  // namespace joulepod
