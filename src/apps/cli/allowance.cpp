#include "apps/cli/command.hpp"
#include "apps/cli/ledger_arguments.hpp"
#include "base/formats/record.hpp"
#include "operation/allowance/views/allowance_views.hpp"

namespace joulepod {
namespace {

Result<AllowanceReport> allowances_on_server(ServerClient& server, const LedgerArguments& arguments,
                                             Warnings& warnings) {
  const Json answer =
      TRY(server.ask("GET", "/api/v1/allowances" + arguments.query_string(Format::json)));
  for (const Json& warning : answer.at("warnings")) warnings.push_back(warning.get<std::string>());
  return parse_record<AllowanceReport>("the server's answer", compact(answer));
}

Result<AllowanceReport> allowances_in_file(const Config& config, const LedgerArguments& arguments,
                                           Context& context) {
  const Ledger ledger = TRY(open_ledger(config, arguments.ledger, LedgerStore::Access::read));
  QuerySettings settings = arguments.query;
  settings.calendar = TRY(site_calendar(config, arguments.site, *ledger));
  return make_allowance_report(*ledger, config.allowances, settings,
                               factor_source(config, arguments.site, context.now, context.warnings),
                               context.now);
}

Result<Output> show_allowances(const LedgerArguments& arguments, Context& context) {
  ConfigUse sections = ledger_sections;
  sections.allowances = true;
  const Config config = TRY(load_config(arguments.node, sections));
  auto server = TRY(arguments.server(config));
  const AllowanceReport report =
      TRY(server ? allowances_on_server(*server, arguments, context.warnings)
                 : allowances_in_file(config, arguments, context));
  return Output{context.json ? to_text(allowance_json(report, context.warnings))
                             : allowance_text(report)};
}

}  // namespace

void add_allowance(const Command& root) {
  const auto arguments = std::make_shared<LedgerArguments>();
  const Command command =
      root.subcommand("allowance", "Accounts' use and pace against their monthly allowances");
  command.option("--account", "NAME", "Only this account", arguments->query.account);
  command.option("--period", "MONTH", "Such as 2026-07; this month by default",
                 arguments->query.period);
  command.option("--ledger", "FILE", "In place of the node's own", arguments->ledger);
  command.flag("--local", "Read this node's ledger, though the config names a server",
               arguments->local);
  command.options(client_keys, arguments->client);
  command.options(node_keys, arguments->node);
  command.options(site_keys, arguments->site);
  command.action([arguments](Context& context) { return show_allowances(*arguments, context); });
}

}  // namespace joulepod
