#include "apps/config/accounting.hpp"
#include "apps/server/download.hpp"
#include "base/core/limits.hpp"
#include "base/core/utf8.hpp"
#include "operation/ledger/closing.hpp"
#include "operation/ledger/ledger_answers.hpp"
#include "operation/savings/savings_answer.hpp"
#include "operation/waste/waste_answer.hpp"

namespace joulepod {
namespace {

/// The HTTP library drops an answer whose headers outgrow the connection's 32 KiB.
constexpr std::size_t most_warning_headers = 20;
constexpr std::size_t warning_header_bytes = 500;

Result<Ledger> ledger_for(const Call& call, LedgerStore::Access access) {
  return open_ledger_file(call.service.ledger_file(), access);
}

Result<QuerySettings> query_in(const Call& call) {
  QuerySettings settings;
  const Ledger ledger = TRY(ledger_for(call, LedgerStore::Access::read));
  settings.calendar = TRY(site_calendar(call.service.config, {}, *ledger));
  const auto fill = [&](const auto& keys) {
    for (const auto& key : keys) settings.*key.setting = call.parameter(std::string(key.key));
  };
  fill(filter_keys);
  fill(report_keys);
  fill(job_list_keys);
  settings.now = call.parameter("now");
  if (!call.name.empty()) settings.ids = Setting{call.name, "id"};
  return settings;
}

/// A node is in its smallest group of each kind, so that a report's rows add up.
NodeGroupings groupings_of(const ClusterSettings& settings) {
  NodeGroupings groupings;
  for (const auto& [node, place] : places_of(settings)) {
    for (const std::string& group : place.groups) {
      const std::string kind(name_in(group_kind_names, settings.groups.at(group).kind));
      groupings[kind].try_emplace(node, group);
      groupings[""].try_emplace(node, group);
    }
  }
  return groupings;
}

struct FileType {
  std::string_view media_type;
  std::string_view extension;
};

FileType file_type_of(Format format) {
  if (format == Format::csv || format == Format::audit || format == Format::balance)
    return {"text/csv", "csv"};
  if (format == Format::html) return {"text/html", "html"};
  return {"text/plain", "txt"};
}

/// A report's usage rows and its meters' hours are CSV too, and must not take its name.
std::string_view subject_of_file(Format format, std::string_view subject) {
  if (format == Format::audit) return "usage-rows";
  return format == Format::balance ? "meters" : subject;
}

HttpResponse head_of_answer(const Call& call, Format format, std::string_view subject,
                            const Warnings& warnings) {
  if (format == Format::json) return {};
  const std::string name = download_name(call, subject_of_file(format, subject));
  const FileType type = file_type_of(format);
  HttpResponse response{200, "", fmt::format("{}; charset=utf-8", type.media_type)};
  response.headers.emplace_back(
      "Content-Disposition", fmt::format("attachment; filename=\"{}.{}\"", name, type.extension));
  for (std::size_t i = 0; i < std::min(warnings.size(), most_warning_headers); ++i) {
    response.headers.emplace_back("X-Joulepod-Warning",
                                  cut_text(printable(warnings[i]), warning_header_bytes));
  }
  return response;
}

/// `warnings` must outlive it.
Result<LedgerQuestion> question_in(const Call& call, Warnings& warnings) {
  const Instant now = floor_to(wall_clock(), units::s);
  LedgerQuestion question{.settings = TRY(query_in(call)),
                          .format = Format::json,
                          .now = now,
                          .factors = factor_source(call.service.config, {}, now, warnings),
                          .abandoned = call.request.abandoned};
  TRY(update(call.parameter("format"), one_of(format_names), question.format));
  TRY(update(call.parameter("training_type"), parse_text, question.training_type));
  if (question.settings.limit)
    TRY(question.settings.limit->read(integer_in(1, limits::jobs_in_an_answer)));
  if (call.caller.role == Role::user) question.settings.user = Setting{call.caller.name};
  return question;
}

bool asks_for_another_user(const Call& call) {
  const OptionalSetting user = call.parameter("user");
  return call.caller.role == Role::user && user && user->text != call.caller.name;
}

HttpResponse only_your_own() { return error_response(403, "you may see only your own jobs"); }

Result<Period> period_named_in(const Call& call, Instant now) {
  Warnings warnings;
  const UsageFilter filter = TRY(read_filter(TRY(query_in(call)), now, warnings));
  if (!filter.from || !filter.to) return bad_input("this needs a period, or both from and to");
  return Period{*filter.from, *filter.to};
}

}  // namespace

Lane lane_for_jobs(const Call& call) {
  if (!call.name.empty()) return Lane::receipts;
  // Sorting and adding up work out the receipt of every job in the period.
  if (call.parameter("sort") || call.parameter("total")) return Lane::downloads;
  const OptionalSetting limit = call.parameter("limit");
  const bool is_short = limit && integer_in(1, limits::jobs_in_a_short_list)(limit->text);
  return is_short ? Lane::receipts : Lane::downloads;
}

Lane lane_for_report(const Call& call) {
  const OptionalSetting format = call.parameter("format");
  return format && one_of(format_names)(format->text) == Format::audit ? Lane::downloads
                                                                       : Lane::slow;
}

Answer get_jobs(const Call& call) {
  if (asks_for_another_user(call)) return only_your_own();
  Warnings warnings;
  LedgerQuestion question = TRY(question_in(call, warnings));
  TRY(update(call.parameter("total"), parse_bool, question.with_total));
  question.live = [&] { return live_usage_in(call.service.fleet); };
  const Ledger ledger = TRY(ledger_for(call, LedgerStore::Access::read));
  Download download(call, [&] { return head_of_answer(call, question.format, "jobs", warnings); });
  TRY(answer_jobs(*ledger, question, warnings, download.sink()));
  return download.finish();
}

Answer get_report(const Call& call) {
  if (asks_for_another_user(call)) return only_your_own();
  Warnings warnings;
  LedgerQuestion question = TRY(question_in(call, warnings));
  question.groupings = groupings_of(call.service.settings());
  if (const OptionalSetting kind = call.parameter("group_kind"))
    question.group_kind = name_in(group_kind_names, TRY(kind->read(one_of(group_kind_names))));
  const Ledger ledger = TRY(ledger_for(call, LedgerStore::Access::read));
  Download download(call,
                    [&] { return head_of_answer(call, question.format, "report", warnings); });
  const ReportOutlet outlet{.format = question.format, .sink = download.sink()};
  TRY(answer_report(*ledger, question, warnings, {&outlet, 1}));
  return download.finish();
}

Answer get_waste(const Call& call) {
  if (asks_for_another_user(call)) return only_your_own();
  Warnings warnings;
  const LedgerQuestion question = TRY(question_in(call, warnings));
  const Ledger ledger = TRY(ledger_for(call, LedgerStore::Access::read));
  Download download(call, [&] { return head_of_answer(call, question.format, "waste", warnings); });
  const ReportOutlet outlet{.format = question.format, .sink = download.sink()};
  const auto reports = [&] { return reports_of(call.service.fleet.nodes()); };
  TRY(answer_waste(*ledger, question, reports, warnings, {&outlet, 1}));
  return download.finish();
}

Answer get_savings(const Call& call) {
  if (asks_for_another_user(call)) return only_your_own();
  Warnings warnings;
  const LedgerQuestion question = TRY(question_in(call, warnings));
  const Ledger ledger = TRY(ledger_for(call, LedgerStore::Access::read));
  Download download(call,
                    [&] { return head_of_answer(call, question.format, "savings", warnings); });
  const ReportOutlet outlet{.format = question.format, .sink = download.sink()};
  TRY(answer_savings(*ledger, question, warnings, {&outlet, 1}));
  return download.finish();
}

Answer post_closure(const Call& call) {
  const Instant now = floor_to(wall_clock(), units::s);
  CloseOrder order{.period = TRY(period_named_in(call, now)), .now = now, .by = call.caller.who()};
  order.groupings = groupings_of(call.service.settings());
  TRY(update(call.service.config.accounting.timezone, parse_text, order.timezone));
  TRY(update(call.parameter("force"), parse_bool, order.force));
  Warnings warnings;
  const Ledger ledger = TRY(ledger_for(call, LedgerStore::Access::write));
  const auto frozen =
      TRY(close_period(*ledger, order, factor_source(call.service.config, {}, now, warnings)));
  const Json closure{{"from", format_rfc3339(order.period.begin)},
                     {"to", format_rfc3339(order.period.end)},
                     {"frozen", to_record(frozen)},
                     {"forced", order.force}};
  if (frozen)
    TRY(call.service.store->audit(
        {order.by, AuditAction::close_period, "ledger", nullptr, closure}));
  return json_response(closure);
}

Answer delete_closure(const Call& call) {
  const Instant now = floor_to(wall_clock(), units::s);
  ReopenOrder order{.period = TRY(period_named_in(call, now)), .now = now, .by = call.caller.who()};
  TRY(update(call.parameter("reason"), parse_text, order.reason));
  Warnings warnings;
  const Ledger ledger = TRY(ledger_for(call, LedgerStore::Access::write));
  const Json record = to_record(
      TRY(reopen_period(*ledger, order, factor_source(call.service.config, {}, now, warnings))));
  TRY(call.service.store->audit({order.by, AuditAction::reopen_period, "ledger", record, nullptr}));
  return json_response(record);
}

}  // namespace joulepod
