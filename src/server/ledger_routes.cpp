#include "core/limits.hpp"
#include "core/utf8.hpp"
#include "node/accounting.hpp"
#include "server/routes.hpp"
#include "views/ledger_views.hpp"

namespace joulepod {
namespace {

/// The HTTP library drops an answer whose headers outgrow the connection's 32 KiB.
constexpr std::size_t most_warning_headers = 20;
constexpr std::size_t warning_header_bytes = 500;

QuerySettings query_in(const Call& call) {
  QuerySettings settings;
  const auto fill = [&](const auto& keys) {
    for (const auto& key : keys) settings.*key.setting = call.parameter(std::string(key.key));
  };
  fill(filter_keys);
  fill(report_keys);
  fill(job_list_keys);
  if (!call.name.empty()) settings.ids = Setting{call.name, "id"};
  return settings;
}

/// A node is in its smallest group of the kind that was asked for, so that the rows add up.
Result<std::function<std::string(const std::string&)>> grouping_for(const Call& call) {
  ClusterSettings settings = call.service.settings();
  std::optional<GroupKind> kind;
  TRY(update(call.parameter("group_kind"), one_of(group_kind_names), kind));
  std::erase_if(settings.groups,
                [&](const auto& each) { return kind && each.second.kind != kind; });
  return [places = places_of(settings)](const std::string& node) {
    const auto found = places.find(node);
    return found == places.end() || found->second.groups.empty() ? ""
                                                                 : found->second.groups.front();
  };
}

HttpResponse download(std::string body, Format format, const std::string& name,
                      const Warnings& warnings) {
  const bool csv = format == Format::csv || format == Format::audit;
  const bool html = format == Format::html;
  const char* type = csv ? "csv" : html ? "html" : "plain";
  HttpResponse response{200, std::move(body), fmt::format("text/{}; charset=utf-8", type)};
  response.headers.emplace_back(
      "Content-Disposition",
      fmt::format("attachment; filename=\"{}.{}\"", name, csv || html ? type : "txt"));
  for (std::size_t i = 0; i < std::min(warnings.size(), most_warning_headers); ++i) {
    response.headers.emplace_back("X-Joulepod-Warning",
                                  cut_text(printable(warnings[i]), warning_header_bytes));
  }
  return response;
}

Answer ask_ledger(const Call& call, decltype(answer_jobs)& answer, const std::string& file_name) {
  const Instant now = floor_to(wall_clock(), units::s);
  Warnings warnings;
  LedgerQuestion question{query_in(call), Format::json, now,
                          factor_source(call.service.config, {}, now, warnings),
                          TRY(grouping_for(call))};
  TRY(update(call.parameter("format"), one_of(format_names), question.format));
  TRY(update(call.parameter("training_type"), parse_text, question.training_type));
  if (question.settings.limit)
    TRY(question.settings.limit->read(integer_in(1, limits::jobs_in_an_answer)));
  if (call.caller.role == Role::user) {
    const OptionalSetting& asked = question.settings.user;
    if (asked && asked->text != call.caller.name)
      return error_response(403, "you may see only your own jobs");
    question.settings.user = Setting{call.caller.name};
  }

  Ledger ledger = TRY(Ledger::open(call.service.ledger_file(), Ledger::Access::read));
  std::string body = TRY(answer(ledger, question, warnings));
  if (question.format == Format::json) return HttpResponse{200, std::move(body)};
  return download(std::move(body), question.format, file_name, warnings);
}

}  // namespace

Answer get_jobs(const Call& call) { return ask_ledger(call, answer_jobs, "jobs"); }
Answer get_report(const Call& call) { return ask_ledger(call, answer_report, "report"); }

Answer post_closure(const Call& call) {
  const Instant now = floor_to(wall_clock(), units::s);
  Warnings warnings;
  const UsageFilter filter = TRY(read_filter(query_in(call), now, warnings));
  if (!filter.from || !filter.to) return bad_input("closing needs a period, or both from and to");
  Ledger ledger = TRY(Ledger::open(call.service.ledger_file(), Ledger::Access::write));
  TRY(close_period(ledger, {*filter.from, *filter.to},
                   factor_source(call.service.config, {}, now, warnings), now, call.caller.who()));
  const Json period{{"from", format_rfc3339(*filter.from)}, {"to", format_rfc3339(*filter.to)}};
  TRY(call.service.store->audit({call.caller.who(), "close period", "ledger", nullptr, period}));
  return json_response(period);
}

}  // namespace joulepod
