#include "apps/cli/ledger_arguments.hpp"
#include "apps/cli/ledger_queries.hpp"
#include "base/os/users.hpp"
#include "operation/ledger/closing.hpp"

namespace joulepod {
namespace {

struct ReportArguments : LedgerArguments {
  OptionalSetting html, reason;
  bool close = false;
  bool reopen = false;
  bool force = false;
  bool audit = false;
  bool balance = false;
};

/// The period to close or to reopen. The report's other flags are checked first.
Result<Period> period_to_change(const ReportArguments& arguments, const Calendar& calendar,
                                Instant now) {
  QuerySettings settings = arguments.query;
  settings.calendar = calendar;
  // The report that follows gives the same warnings.
  Warnings warnings;
  const UsageFilter filter = TRY(read_report_query(settings, now, warnings)).filter;
  if (!filter.from || !filter.to)
    return bad_input("{} needs --period, or both --from and --to",
                     arguments.close ? "--close" : "--reopen");
  return Period{*filter.from, *filter.to};
}

/// The report that follows may be filtered, so this says what the whole period came to.
void print_frozen(const FiledFigures& figures, const Context& context) {
  if (!context.json)
    fmt::print(stderr, "Closed. The whole period is frozen with {}.\n", describe(figures));
}

Result<void> change_on_server(ServerClient& server, const ReportArguments& arguments,
                              Context& context) {
  TRY(period_to_change(arguments, {}, context.now));
  std::string target = "/api/v1/closures" + arguments.query_string(Format::json);
  if (arguments.force) target += "&force=true";
  if (arguments.reason) target += "&reason=" + url_escape(arguments.reason->text);
  const Json answer = TRY(server.ask(arguments.close ? "POST" : "DELETE", target, Json::object()));
  const auto frozen = parse_record<std::optional<FiledFigures>>(
      "the answer", compact(answer.value("frozen", Json())));
  if (frozen && *frozen) print_frozen(**frozen, context);
  return {};
}

Result<void> change_in_file(const Config& config, const ReportArguments& arguments,
                            Context& context) {
  TRY(period_to_change(arguments, {}, context.now));
  // Opening it to write would make a new ledger of a mistyped name.
  if (arguments.ledger && !file_exists(arguments.ledger->text))
    return bad_input("--ledger: there is no file {}", quote(arguments.ledger->text));
  const Ledger ledger = TRY(open_ledger(config, arguments.ledger, LedgerStore::Access::write));
  const Calendar calendar = TRY(site_calendar(config, arguments.site, *ledger));
  const Period period = TRY(period_to_change(arguments, calendar, context.now));
  const FactorSource factors = factor_source(config, arguments.site, context.now, context.warnings);
  const std::string user = asking_user().name;
  if (arguments.reopen) {
    const std::string reason = arguments.reason ? arguments.reason->text : "";
    TRY(reopen_period(*ledger, {.period = period, .now = context.now, .by = user, .reason = reason},
                      factors));
    return {};
  }
  const auto frozen = TRY(close_period(*ledger,
                                       {.period = period,
                                        .now = context.now,
                                        .by = user,
                                        .force = arguments.force,
                                        .timezone = calendar.site_zone().name},
                                       factors));
  if (frozen) print_frozen(*frozen, context);
  return {};
}

Result<Output> run(const ReportArguments& arguments, Context& context) {
  if (arguments.close && arguments.reopen) return bad_input("give either --close or --reopen");
  if (arguments.force && !arguments.close) return bad_input("--force goes with --close");
  if (arguments.reason && !arguments.reopen) return bad_input("--reason goes with --reopen");
  if (arguments.audit && arguments.balance) return bad_input("give either --audit or --balance");
  const Config config = TRY(load_config(arguments.node, ledger_sections));
  if (arguments.close || arguments.reopen) {
    auto server = TRY(arguments.server(config));
    TRY(server ? change_on_server(*server, arguments, context)
               : change_in_file(config, arguments, context));
  }
  if (arguments.reopen && !context.json) fmt::print(stderr, "The whole period is open again.\n");
  Format format = arguments.format(context);
  if (arguments.audit) format = Format::audit;
  if (arguments.balance) format = Format::balance;
  return print_with_page(config, QuerySubject::report, arguments, format, arguments.html, context);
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
  command.flag("--balance", "Print the meters' balance hour by hour, as CSV", arguments->balance);
  command.flag("--close", "Freeze the period; later data shows as an adjustment", arguments->close);
  command.flag("--force", "With --close: also a period that the ledger covers poorly",
               arguments->force);
  command.flag("--reopen", "Undo a closing; its filed figures stay on record", arguments->reopen);
  command.option("--reason", "TEXT", "With --reopen: why, for the record", arguments->reason);
  arguments->declare(command);
  command.action([arguments](Context& context) { return run(*arguments, context); });
}

}  // namespace joulepod
