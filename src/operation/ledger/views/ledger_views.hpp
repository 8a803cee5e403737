#pragma once

#include "base/core/text_sink.hpp"
#include "base/formats/sheet.hpp"
#include "operation/ledger/import/importer.hpp"
#include "operation/ledger/query_settings.hpp"

namespace joulepod {

enum class Format { text, json, csv, html, hugging_face, audit };

inline constexpr std::array<Named<Format>, 6> format_names{{{"text", Format::text},
                                                            {"json", Format::json},
                                                            {"csv", Format::csv},
                                                            {"html", Format::html},
                                                            {"hugging-face", Format::hugging_face},
                                                            {"audit", Format::audit}}};

/// A question to a ledger, from the command line or over HTTP.
struct LedgerQuestion {
  QuerySettings settings;
  Format format = Format::text;
  Instant now;
  FactorSource factors;
  /// Only a server knows groups.
  std::function<std::string(const std::string&)> group_of;
  /// For a Hugging Face block: "pre-training" or "fine-tuning".
  std::string training_type;
  LiveUsage live;
  /// Whether nobody waits for the answer any more.
  std::function<bool()> abandoned;
};

/// A job that is named and absent is `not_found`. Warnings are added before the first text.
Result<void> answer_jobs(LedgerStore& ledger, const LedgerQuestion& question, Warnings& warnings,
                         const TextSink& sink);

struct ReportOutlet {
  Format format = Format::text;
  TextSink sink;
};
/// One report in each of these formats, in place of the question's.
Result<void> answer_report(LedgerStore& ledger, const LedgerQuestion& question, Warnings& warnings,
                           std::span<const ReportOutlet> outlets);

// The parts.

/// Its keys are part of the public interface, and are also the columns of CSV.
Json tally_json(const Tally& tally);
/// "measured", "partly measured", "estimated", "simulated" or "unknown".
std::string evidence_of(const Tally& tally);
std::string method_words(Method method);
std::string format_known_share(std::optional<double> share);
Sheet factor_sheet(const std::vector<FactorSources>& all);
/// What a reader must know before relying on these sums.
std::vector<std::string> tally_notes(const Tally& tally, const std::vector<FactorSources>& sources);
/// GPUs, host, cooling and the rest, down to carbon.
Sheet cost_sheet(const Tally& tally, const std::vector<FactorSources>& sources);

Json receipt_json(const Receipt& receipt);
std::string receipt_text(const Receipt& receipt);
std::optional<Duration> duration_of(const Receipt& receipt);
/// "unknown" where it is.
std::string main_profile(const Receipt& receipt);

Result<void> write_job_table(Receipts& receipts, const TextSink& sink);
Result<void> write_receipts(Receipts& receipts, const TextSink& sink);
Result<void> write_jobs_csv(Receipts& receipts, const TextSink& sink);
Result<void> write_jobs_json(Receipts& receipts, const Warnings& warnings, const TextSink& sink);
Result<std::string> hugging_face_block(Receipts& receipts, const std::string& training_type);

Json report_json(const Report& report);
std::string report_csv(const Report& report);
std::string report_text(const Report& report);
std::string report_html(const Report& report, const Warnings& warnings);
std::string report_title(const Report& report);
Sheet report_rows(const Report& report, std::size_t most);
Sheet report_figures(const Report& report);
std::vector<std::string> report_notes(const Report& report);

std::string import_text(const ImportCounts& counts);

}  // namespace joulepod
