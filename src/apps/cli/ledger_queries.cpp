#include "apps/cli/ledger_queries.hpp"

#include "apps/cli/own_jobs.hpp"
#include "base/formats/text_file.hpp"
#include "operation/savings/savings_answer.hpp"
#include "operation/waste/waste_answer.hpp"

namespace joulepod {

Result<void> answer_from_file(const Config& config, QuerySubject subject,
                              const LedgerArguments& arguments,
                              std::span<const ReportOutlet> outlets, Context& context) {
  const Ledger ledger = TRY(open_ledger(config, arguments.ledger, LedgerStore::Access::read));
  LedgerQuestion question = arguments.question(config, outlets.front().format, context);
  question.settings.calendar = TRY(site_calendar(config, arguments.site, *ledger));
  if (subject == QuerySubject::report)
    return answer_report(*ledger, question, context.warnings, outlets);
  if (subject == QuerySubject::savings)
    return answer_savings(*ledger, question, context.warnings, outlets);
  if (subject == QuerySubject::waste) {
    const auto reports = [&] {
      return AgentReports{std::make_shared<AgentReport>(live_report_of(config))};
    };
    return answer_waste(*ledger, question, reports, context.warnings, outlets);
  }
  return answer_jobs(*ledger, question, context.warnings, outlets.front().sink);
}

Result<void> ask_ledger(const Config& config, QuerySubject subject,
                        const LedgerArguments& arguments, std::span<const ReportOutlet> outlets,
                        Context& context) {
  if (auto server = TRY(arguments.server(config))) {
    std::string route = fmt::format("/api/v1/{}", name_in(query_subject_names, subject));
    if (arguments.query.ids) route += '/' + url_escape(arguments.query.ids->text);
    for (const ReportOutlet& outlet : outlets)
      TRY(server->fetch("GET", route + arguments.query_string(outlet.format), nullptr,
                        context.warnings, outlet.sink));
    return {};
  }
  if (!needs_agent(config, arguments))
    return answer_from_file(config, subject, arguments, outlets, context);

  std::vector<Format> formats;
  for (const ReportOutlet& outlet : outlets) formats.push_back(outlet.format);
  const std::vector<std::string> answers =
      TRY(ask_for_own_jobs(config, subject, arguments, formats, context.warnings));
  for (std::size_t i = 0; i < outlets.size(); ++i) TRY(outlets[i].sink(answers.at(i)));
  return {};
}

Result<Output> print_with_page(const Config& config, QuerySubject subject,
                               const LedgerArguments& arguments, Format format,
                               const OptionalSetting& html, Context& context) {
  std::string page;
  std::vector<ReportOutlet> outlets{{.format = format, .sink = context.print}};
  if (html) outlets.push_back({.format = Format::html, .sink = sink_into(page)});
  TRY(ask_ledger(config, subject, arguments, outlets, context));
  if (html) TRY(write_text_file(html->text, page));
  return Output{};
}

}  // namespace joulepod
