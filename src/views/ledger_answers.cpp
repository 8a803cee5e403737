#include "core/limits.hpp"
#include "formats/csv.hpp"
#include "formats/human.hpp"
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
    return failure(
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
  for (const Receipt& receipt : list.receipts) receipts.push_back(receipt_text(receipt));
  return join(receipts, "\n");
}

Result<std::string> answer_report(Ledger& ledger, const LedgerQuestion& question,
                                  Warnings& warnings) {
  ReportQuery query = TRY(read_report_query(question.settings, question.now, warnings));
  query.group_of = question.group_of;
  if (query.by == Grouping::group && !query.group_of)
    return bad_input("only a server knows node groups; name it with --server");
  if (question.format == Format::audit) return audit_csv(ledger, query.filter, question.factors);
  if (question.format == Format::hugging_face)
    return bad_input("a Hugging Face block is of jobs; use joulepod jobs");
  const Report report = TRY(make_report(ledger, query, question.factors));
  if (question.format == Format::csv) return report_csv(report);
  if (question.format == Format::html) return report_html(report, warnings);
  if (question.format == Format::text) return report_text(report);
  Json json = report_json(report);
  json["warnings"] = warnings;
  return to_text(json);
}

std::string import_text(const ImportCounts& counts) {
  std::vector<std::string> parts;
  const auto say = [&](std::size_t count, std::string_view what) {
    if (count > 0) parts.push_back(fmt::format("  {:>9}  {}\n", count, what));
  };
  say(counts.jobs_added, "jobs added");
  say(counts.jobs_joined, "jobs joined to their metered record");
  say(counts.jobs_updated, "jobs updated");
  say(counts.readings_added,
      "buckets of GPU readings added, out of a source with " + format(counts.readings_energy));
  say(counts.metered_rows_added, "rows of metered usage added");
  const std::string headline = parts.empty() ? "Nothing new was imported.\n" : "Imported:\n";
  say(counts.jobs_unchanged, "jobs known already");
  say(counts.readings_unchanged, "buckets of GPU readings known already");
  say(counts.jobs_unfinished, "jobs left out, as they have not run or not finished");
  say(counts.jobs_without_gpus,
      "jobs left out, as they had no GPU and no energy reading of their own");
  say(counts.rows_refused, "rows that could not be read");
  return headline + join(parts, "");
}

}  // namespace joulepod
