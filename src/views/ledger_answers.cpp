#include "core/limits.hpp"
#include "formats/csv.hpp"
#include "views/ledger_views.hpp"

namespace joulepod {
namespace {

std::string job_list_csv(const JobList& list) {
  Json header{"job_id", "cluster", "name",       "user", "account", "partition", "state",
              "start",  "end",     "duration_s", "gpus", "nodes",   "profile"};
  const Json sums = tally_json({});
  for (auto each = sums.begin(); each != sums.end(); ++each) header.push_back(each.key());
  header.push_back("basis");
  Json rows = Json::array();
  for (const Receipt& receipt : list.receipts) rows.push_back(receipt_json(receipt));
  return to_csv(header, rows);
}

Result<std::string> audit_csv(Ledger& ledger, const UsageFilter& filter,
                              const FactorSource& factors) {
  std::string text =
      csv_line({"start", "end", "node", "use", "job_id", "user", "account", "partition", "profile",
                "gpu_model", "gpu_method", "host_method", "gpu_s", "gpu_energy_j", "host_energy_j",
                "pue", "carbon_g_per_kwh", "carbon_kg", "basis"});
  TRY(for_each_audit_line(ledger, filter, factors, [&](const AuditLine& line) {
    const UsageKind& kind = line.label.kind;
    const JobOwner& owner = line.label.owner;
    const Tally& tally = line.tally;
    const auto carbon = tally.mass(Tally::carbon_kg);
    const auto facility = tally.energy(Tally::facility_mj);
    text += csv_line(
        {format_precise(line.period.begin), format_precise(line.period.end), line.node,
         to_record(kind.use), line.job_id, owner.user, owner.account, owner.partition, kind.profile,
         kind.gpu_model, to_record(kind.gpu_method), to_record(kind.host_method),
         tally[Tally::gpu_s], or_null(tally.gpu_energy(), units::J),
         or_null(tally.host_energy(), units::J), or_null(tally.share_of_it(Tally::facility_mj)),
         carbon && facility > Energy{} ? Json(*carbon / *facility / units::g_per_kWh) : Json(),
         or_null(carbon, units::kg), to_record(line.sources.basis)});
  }));
  return text;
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

Result<std::string> answer_jobs(Ledger& ledger, const LedgerQuestion& question,
                                Warnings& warnings) {
  const Format format = question.format;
  const int usual_limit = format == Format::text           ? 50
                          : format == Format::hugging_face ? limits::listed_jobs
                                                           : 10'000;
  const JobQuery query =
      TRY(read_job_query(question.settings, usual_limit, question.now, warnings));
  const JobList list = TRY(find_jobs(ledger, query, question.factors));
  for (const std::string& id : query.ids) {
    const auto is_it = [&](const Receipt& each) {
      return each.job_id == id || each.alias == id || each.alias.value_or("").starts_with(id + '_');
    };
    if (list.more || query.offset > 0 || std::ranges::any_of(list.receipts, is_it)) continue;
    return not_found(
        "the ledger has no job {}; a job appears when it ends, or sooner if the agent runs",
        quote(id));
  }
  if (list.more && !question.settings.limit)
    warnings.push_back(
        fmt::format("these are the latest {} jobs; --limit gives more", query.limit));

  if (format == Format::csv) return job_list_csv(list);
  if (format == Format::hugging_face) return hugging_face_block(list, question.training_type);
  if (format == Format::json) {
    Json json{{"jobs", Json::array()}, {"more", list.more}, {"warnings", warnings}};
    for (const Receipt& receipt : list.receipts) json["jobs"].push_back(receipt_json(receipt));
    return to_text(json);
  }
  if (format != Format::text) return bad_input("jobs come as text, json, csv or hugging-face");
  if (query.ids.empty()) return job_list_text(list);
  std::vector<std::string> receipts;
  receipts.reserve(list.receipts.size());
  for (const Receipt& receipt : list.receipts) receipts.push_back(receipt_text(receipt));
  return join(receipts, "\n");
}

Result<std::vector<std::string>> answer_report_as(Ledger& ledger, const LedgerQuestion& question,
                                                  std::span<const Format> formats,
                                                  Warnings& warnings) {
  ReportQuery query = TRY(read_report_query(question.settings, question.now, warnings));
  query.group_of = question.group_of;
  if (query.by == Grouping::group && !query.group_of)
    return bad_input("only a server knows node groups; name it with --server");
  std::optional<Report> report;
  std::vector<std::string> answers;
  answers.reserve(formats.size());
  for (const Format format : formats) {
    if (format == Format::audit) {
      answers.push_back(TRY(audit_csv(ledger, query.filter, question.factors)));
      continue;
    }
    if (format == Format::hugging_face)
      return bad_input("a Hugging Face block is of jobs; use joulepod jobs");
    if (!report) report = TRY(make_report(ledger, query, question.factors));
    answers.push_back(report_as(*report, format, warnings));
  }
  return answers;
}

Result<std::string> answer_report(Ledger& ledger, const LedgerQuestion& question,
                                  Warnings& warnings) {
  auto answers = TRY(answer_report_as(ledger, question, {&question.format, 1}, warnings));
  return std::move(answers.front());
}

}  // namespace joulepod
