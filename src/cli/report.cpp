#include "cli/ledger_arguments.hpp"
#include "os/users.hpp"

namespace joulepod {
namespace {

struct ReportArguments : LedgerArguments {
  OptionalSetting html;
  bool close = false;
  bool audit = false;
};

Result<void> close_asked_period(const ReportArguments& arguments, Context& context) {
  const UsageFilter filter = TRY(read_filter(arguments.query, context.now, context.warnings));
  if (!filter.from || !filter.to)
    return bad_input("--close needs --period, or both --from and --to");
  const Config config = TRY(load_config(arguments.node));
  if (auto remote = TRY(arguments.server(config))) {
    TRY(remote->ask("POST", "/api/v1/closures" + arguments.query_string(Format::json),
                    Json::object()));
    return {};
  }
  Ledger ledger = TRY(open_ledger(config, arguments.ledger, Ledger::Access::write));
  return close_period(ledger, {*filter.from, *filter.to},
                      factor_source(config, arguments.site, context.now, context.warnings),
                      context.now, asking_user().name);
}

Result<Output> run(const ReportArguments& arguments, Context& context) {
  if (arguments.close) TRY(close_asked_period(arguments, context));
  if (arguments.html)
    TRY(write_text_file(arguments.html->text,
                        TRY(arguments.ask(answer_report, Format::html, context))));
  return Output{TRY(arguments.ask(
      answer_report, arguments.audit ? Format::audit : arguments.format(context), context))};
}

}  // namespace

void add_report(const Command& root) {
  const auto arguments = std::make_shared<ReportArguments>();
  const Command command = root.subcommand("report", "Energy and carbon over a period");
  command.options(report_keys, arguments->query);
  command.option("--group-kind", "KIND", "With --by group: only hosts, partition or rack groups",
                 arguments->group_kind);
  command.option("--html", "FILE", "Also write it as one self-contained page", arguments->html);
  command.flag("--audit", "Print every usage row with its factors, as CSV", arguments->audit);
  command.flag("--close", "Freeze the period for good; later data shows as an adjustment",
               arguments->close);
  arguments->declare(command);
  command.action([arguments](Context& context) { return run(*arguments, context); });
}

}  // namespace joulepod
