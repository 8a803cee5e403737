#include "base/core/limits.hpp"
#include "base/formats/csv.hpp"
#include "operation/ledger/views/ledger_views.hpp"

namespace joulepod {
namespace {

std::string audit_line_csv(const AuditLine& line) {
  const UsageKind& kind = line.label.kind;
  const JobOwner& owner = line.label.owner;
  const Tally& tally = line.tally;
  const auto carbon = tally.mass(Tally::carbon_kg);
  const auto facility = tally.energy(Tally::facility_mj);
  return csv_line(
      {format_precise(line.period.begin), format_precise(line.period.end), line.node,
       to_record(kind.use), line.job_id, owner.user, owner.account, owner.partition, kind.profile,
       kind.gpu_model, to_record(kind.gpu_method), to_record(kind.host_method), tally[Tally::gpu_s],
       or_null(tally.gpu_energy(), units::J), or_null(tally.host_energy(), units::J),
       or_null(tally.share_of_it(Tally::facility_mj)),
       carbon && facility > Energy{} ? Json(*carbon / *facility / units::g_per_kWh) : Json(),
       or_null(carbon, units::kg), to_record(line.sources.basis)});
}

Result<void> write_audit(LedgerStore& ledger, const ReportQuery& query, const FactorSource& factors,
                         const TextSink& sink) {
  TRY(sink(csv_line({"start", "end", "node", "use", "job_id", "user", "account", "partition",
                     "profile", "gpu_model", "gpu_method", "host_method", "gpu_s", "gpu_energy_j",
                     "host_energy_j", "pue", "carbon_g_per_kwh", "carbon_kg", "basis"})));
  return for_each_audit_line(ledger, query, factors,
                             [&](const AuditLine& line) { return sink(audit_line_csv(line)); });
}

std::string report_as(const Report& report, Format format, const Warnings& warnings) {
  if (format == Format::csv) return report_csv(report);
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
  if (format == Format::html || format == Format::audit)
    return bad_input("jobs come as text, json, csv or hugging-face");
  // An array that is named comes whole.
  const int usual_limit = format == Format::hugging_face || question.settings.ids
                              ? limits::listed_jobs
                          : format == Format::text ? 50
                                                   : 10'000;
  JobQuery query = TRY(read_job_query(question.settings, usual_limit, question.now, warnings));
  query.abandoned = question.abandoned;
  const auto write = [&](Receipts& receipts) -> Result<void> {
    const JobSearch& search = receipts.search();
    if (!search.unknown_ids.empty())
      return not_found("the ledger has no job {}", quote(search.unknown_ids.front()));
    if (search.more && !question.settings.limit)
      warnings.push_back(
          fmt::format("these are the latest {} jobs; --limit gives more", query.limit));

    if (format == Format::csv) return write_jobs_csv(receipts, sink);
    if (format == Format::json) return write_jobs_json(receipts, warnings, sink);
    if (format == Format::hugging_face)
      return sink(TRY(hugging_face_block(receipts, question.training_type)));
    return query.ids.empty() ? write_job_table(receipts, sink) : write_receipts(receipts, sink);
  };
  return read_receipts(ledger, query, question.factors, question.live, write);
}

Result<void> answer_report(LedgerStore& ledger, const LedgerQuestion& question, Warnings& warnings,
                           std::span<const ReportOutlet> outlets) {
  ReportQuery query = TRY(read_report_query(question.settings, question.now, warnings));
  query.group_of = question.group_of;
  query.abandoned = question.abandoned;
  query.with_timeline = std::ranges::any_of(outlets, [](const ReportOutlet& outlet) {
    return outlet.format == Format::json || outlet.format == Format::html;
  });
  if (query.by == Grouping::group && !query.group_of)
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
