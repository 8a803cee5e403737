#include "operation/savings/savings_answer.hpp"

#include "base/core/limits.hpp"
#include "operation/savings/views/savings_views.hpp"

namespace joulepod {

Result<void> answer_savings(LedgerStore& ledger, const LedgerQuestion& question, Warnings& warnings,
                            std::span<const ReportOutlet> outlets) {
  const QuerySettings& settings = question.settings;
  SavingsQuery query{.filter = TRY(read_filter(settings, question.now, warnings)),
                     .now = question.now,
                     .abandoned = question.abandoned};
  std::optional<SavingsGrouping> only;
  TRY(update(settings.by, one_of(savings_grouping_names), only));
  TRY(update(settings.limit, integer_in(1, limits::ranked_rows), query.limit));
  for (const ReportOutlet& outlet : outlets) {
    if (outlet.format == Format::hugging_face || outlet.format == Format::audit ||
        outlet.format == Format::balance)
      return bad_input("savings come as text, json, csv or html");
  }
  const SavingsReport report = TRY(savings_in_period(ledger, query, question.factors));
  const SavingsGrouping by = only.value_or(SavingsGrouping::lever);
  for (const ReportOutlet& outlet : outlets) {
    if (outlet.format == Format::text) TRY(outlet.sink(savings_text(report, only)));
    if (outlet.format == Format::json)
      TRY(outlet.sink(to_text(savings_json(report, by, warnings))));
    if (outlet.format == Format::csv) TRY(outlet.sink(savings_csv(report, by)));
    if (outlet.format == Format::html) TRY(outlet.sink(savings_html(report, only, warnings)));
  }
  return {};
}

}  // namespace joulepod
