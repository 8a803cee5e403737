#include "operation/ledger/ledger_answers.hpp"

#include "base/core/limits.hpp"
#include "operation/ledger/views/audit_csv.hpp"
#include "operation/ledger/views/balance_views.hpp"
#include "operation/ledger/views/job_list_views.hpp"
#include "operation/ledger/views/job_order.hpp"
#include "operation/ledger/views/report_views.hpp"

namespace joulepod {
namespace {

/// How many jobs are listed if the question gives no limit. An array that is named comes whole.
int default_job_limit(const LedgerQuestion& question) {
  if (question.format == Format::hugging_face || question.settings.ids) return limits::listed_jobs;
  return question.format == Format::text ? 50 : 10'000;
}

Result<Json> total_of_matching_jobs(LedgerStore& ledger, JobQuery query,
                                    const FactorSource& factors, const LiveUsage& live) {
  query.offset = 0;
  query.limit = INT32_MAX;
  query.order.reset();
  Json total;
  TRY(read_receipts(ledger, query, factors, live, [&](Receipts& receipts) -> Result<void> {
    total = TRY(job_total_json(receipts));
    return {};
  }));
  return total;
}

Result<void> write_audit(LedgerStore& ledger, const ReportQuery& query, const FactorSource& factors,
                         const TextSink& sink) {
  TRY(sink(audit_csv_header()));
  return for_each_audit_line(ledger, query, factors,
                             [&](const AuditLine& line) { return sink(audit_csv_line(line)); });
}

std::string report_as(const Report& report, Format format, const Warnings& warnings) {
  if (format == Format::csv) return report_csv(report);
  if (format == Format::balance) return balance_csv(report);
  if (format == Format::html) return report_html(report, warnings);
  if (format == Format::text) return report_text(report);
  Json json = report_json(report);
  json["warnings"] = warnings;
  return to_text(json);
}

}  // namespace

Result<void> answer_jobs(LedgerStore& ledger, const LedgerQuestion& question, Warnings& warnings,
                         const TextSink& sink) {
  const Format format = question.format;
  if (format == Format::html || format == Format::audit || format == Format::balance)
    return bad_input("jobs come as text, json, csv or hugging-face");
  JobQuery query =
      TRY(read_job_query(question.settings, default_job_limit(question), question.now, warnings));
  query.abandoned = question.abandoned;
  TRY(update(question.settings.sort, parse_job_order, query.order));
  const LiveUsage live = question.live ? question.live() : LiveUsage{};
  Json total;
  if (question.with_total && format == Format::json)
    total = TRY(total_of_matching_jobs(ledger, query, question.factors, live));
  const auto write = [&](Receipts& receipts) -> Result<void> {
    const JobSearch& search = receipts.search();
    if (!search.unknown_ids.empty())
      return not_found("the ledger has no job {}", quote(search.unknown_ids.front()));
    if (search.more && !question.settings.limit)
      warnings.push_back(fmt::format("these are the {} {} jobs; --limit gives more",
                                     query.order ? "first" : "latest", query.limit));

    if (format == Format::csv) return write_jobs_csv(receipts, sink);
    if (format == Format::json) return write_jobs_json(receipts, total, warnings, sink);
    if (format == Format::hugging_face)
      return sink(TRY(hugging_face_block(receipts, question.training_type)));
    return query.ids.empty() ? write_job_table(receipts, query.order, sink)
                             : write_receipts(receipts, sink);
  };
  return read_receipts(ledger, query, question.factors, live, write);
}

Result<void> answer_report(LedgerStore& ledger, const LedgerQuestion& question, Warnings& warnings,
                           std::span<const ReportOutlet> outlets) {
  ReportQuery query = TRY(read_report_query(question.settings, question.now, warnings));
  query.groupings = question.groupings.value_or(NodeGroupings{});
  query.group_kind = question.group_kind;
  query.abandoned = question.abandoned;
  query.with_timeline = std::ranges::any_of(outlets, [](const ReportOutlet& outlet) {
    return outlet.format == Format::json || outlet.format == Format::html;
  });
  if (std::ranges::count(query.by, Grouping::group) > 0 && !question.groupings)
    return bad_input("only a server knows node groups; name it with --server");
  std::optional<Report> report;
  for (const ReportOutlet& outlet : outlets) {
    if (outlet.format == Format::audit) {
      TRY(write_audit(ledger, query, question.factors, outlet.sink));
      continue;
    }
    if (outlet.format == Format::hugging_face)
      return bad_input("a Hugging Face block is of jobs; use joulepod jobs");
    if (!report) report = TRY(make_report(ledger, query, question.factors));
    TRY(outlet.sink(report_as(*report, outlet.format, warnings)));
  }
  return {};
}

}  // namespace joulepod
