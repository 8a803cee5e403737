#pragma once

#include "base/core/text_sink.hpp"
#include "base/formats/json.hpp"
#include "operation/ledger/receipt.hpp"

namespace joulepod {

// Lists of receipts, each written as it comes.

/// The figure that they are sorted by takes the last column, unless it has one already.
Result<void> write_job_table(Receipts& receipts, std::optional<JobOrder> order,
                             const TextSink& sink);
Result<void> write_receipts(Receipts& receipts, const TextSink& sink);
Result<void> write_jobs_csv(Receipts& receipts, const TextSink& sink);
Result<Json> job_total_json(Receipts& receipts);
/// `total` is left out if it is null.
Result<void> write_jobs_json(Receipts& receipts, const Json& total, const Warnings& warnings,
                             const TextSink& sink);
Result<std::string> hugging_face_block(Receipts& receipts, const std::string& training_type);

}  // namespace joulepod
