#include "operation/waste/waste_answer.hpp"

#include "base/core/limits.hpp"
#include "operation/waste/views/waste_views.hpp"

namespace joulepod {
namespace {

Result<int> usual_limit_for(Format format) {
  switch (format) {
    case Format::text:
      return 10;
    case Format::html:
    case Format::json:
      return 100;
    case Format::csv:
      return limits::ranked_rows;
    case Format::hugging_face:
    case Format::audit:
    case Format::balance:
      break;
  }
  return bad_input("waste comes as text, json, csv or html");
}

}  // namespace

Result<void> answer_waste(LedgerStore& ledger, const LedgerQuestion& question,
                          const std::function<AgentReports()>& reports, Warnings& warnings,
                          std::span<const ReportOutlet> outlets) {
  const QuerySettings& settings = question.settings;
  WasteQuery query{.filter = TRY(read_filter(settings, question.now, warnings)),
                   .now = question.now,
                   .abandoned = question.abandoned};
  bool is_now = false;
  std::optional<WasteRanking> only;
  TRY(update(settings.now, parse_bool, is_now));
  TRY(update(settings.by, one_of(waste_ranking_names), only));
  TRY(update(settings.sort, one_of(waste_order_names), query.order));
  if (is_now && (query.filter.from || query.filter.to))
    return bad_input("give either --now or a period");

  for (const ReportOutlet& outlet : outlets) {
    query.limit = TRY(usual_limit_for(outlet.format));
    TRY(update(settings.limit, integer_in(1, limits::ranked_rows), query.limit));
    const WasteReport report = TRY(is_now ? waste_now(reports(), query, question.factors)
                                          : waste_in_period(ledger, query, question.factors));
    const WasteRanking csv_ranking = only.value_or(WasteRanking::job);
    if (outlet.format == Format::csv && csv_ranking == WasteRanking::job &&
        report.wasteful_jobs > query.limit && !settings.limit) {
      warnings.push_back(
          fmt::format("these are the worst {} of {} jobs; name a shorter period for the rest",
                      query.limit, report.wasteful_jobs));
    }
    if (outlet.format == Format::text) TRY(outlet.sink(waste_text(report, only)));
    if (outlet.format == Format::json) TRY(outlet.sink(to_text(waste_json(report, warnings))));
    if (outlet.format == Format::csv) TRY(outlet.sink(waste_csv(report, csv_ranking)));
    if (outlet.format == Format::html) TRY(outlet.sink(waste_html(report, only, warnings)));
  }
  return {};
}

}  // namespace joulepod
