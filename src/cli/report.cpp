#include "cli/ledger_arguments.hpp"
#include "cli/own_jobs.hpp"
#include "os/users.hpp"

namespace joulepod {
namespace {

struct ReportArguments : LedgerArguments {
  OptionalSetting html;
  bool close = false;
  bool audit = false;
};

/// Closing is for good, so a flag that cannot be read is found first.
Result<Period> period_to_close(const ReportArguments& arguments, Context& context) {
  const UsageFilter filter =
      TRY(read_report_query(arguments.query, context.now, context.warnings)).filter;
  if (!filter.from || !filter.to)
    return bad_input("--close needs --period, or both --from and --to");
  return Period{*filter.from, *filter.to};
}

Result<std::vector<std::string>> report_from_server(ServerClient& server,
                                                    const ReportArguments& arguments,
                                                    std::span<const Format> formats,
                                                    Context& context) {
  if (arguments.close) {
    TRY(period_to_close(arguments, context));
    TRY(server.ask("POST", "/api/v1/closures" + arguments.query_string(Format::json),
                   Json::object()));
  }
  std::vector<std::string> answers;
  answers.reserve(formats.size());
  for (const Format format : formats) {
    answers.push_back(TRY(server.fetch("GET", "/api/v1/report" + arguments.query_string(format),
                                       nullptr, context.warnings)));
  }
  return answers;
}

Result<std::vector<std::string>> report_from_file(const Config& config,
                                                  const ReportArguments& arguments,
                                                  std::span<const Format> formats,
                                                  Context& context) {
  if (!arguments.close && needs_agent(config, arguments))
    return ask_for_own_jobs(config, QuerySubject::report, arguments, formats, context.warnings);
  const LedgerQuestion question = arguments.question(config, formats.front(), context);
  if (arguments.close) {
    const Period period = TRY(period_to_close(arguments, context));
    // Opening it to write would make a new ledger of a mistyped name.
    TRY(open_ledger(config, arguments.ledger, Ledger::Access::read));
    Ledger ledger = TRY(open_ledger(config, arguments.ledger, Ledger::Access::write));
    TRY(close_period(ledger, period, question.factors, context.now, asking_user().name));
  }
  Ledger ledger = TRY(open_ledger(config, arguments.ledger, Ledger::Access::read));
  return answer_report_as(ledger, question, formats, context.warnings);
}

Result<Output> run(const ReportArguments& arguments, Context& context) {
  std::vector<Format> formats{arguments.audit ? Format::audit : arguments.format(context)};
  if (arguments.html) formats.push_back(Format::html);
  const Config config = TRY(load_config(arguments.node));
  auto remote = TRY(arguments.server(config));
  std::vector<std::string> answers =
      TRY(remote ? report_from_server(*remote, arguments, formats, context)
                 : report_from_file(config, arguments, formats, context));
  if (arguments.html) TRY(write_text_file(arguments.html->text, answers.back()));
  return Output{std::move(answers.front())};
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
