#pragma once

#include "base/core/text_sink.hpp"
#include "operation/ledger/query_settings.hpp"

namespace joulepod {

enum class Format { text, json, csv, html, hugging_face, audit, balance };

inline constexpr std::array<Named<Format>, 7> format_names{{{"text", Format::text},
                                                            {"json", Format::json},
                                                            {"csv", Format::csv},
                                                            {"html", Format::html},
                                                            {"hugging-face", Format::hugging_face},
                                                            {"audit", Format::audit},
                                                            {"balance", Format::balance}}};

/// A question to a ledger, from the command line or over HTTP.
struct LedgerQuestion {
  QuerySettings settings;
  Format format = Format::text;
  Instant now;
  FactorSource factors;
  /// Only a server knows groups.
  std::optional<NodeGroupings> groupings;
  std::string group_kind;
  /// For a Hugging Face block: "pre-training" or "fine-tuning".
  std::string training_type;
  /// Whether a list of jobs in JSON has the total of all that match.
  bool with_total = false;
  /// Running jobs as their meters have them. It may be empty, and only `answer_jobs` calls it.
  std::function<LiveUsage()> live;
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

}  // namespace joulepod
