#pragma once

#include <memory>
#include <span>

#include "operation/ledger/imported_usage.hpp"

// From imported jobs and readings on one node to usage rows. Nothing here uses the database.

namespace joulepod {

/// An imported job's part on one of its nodes.
struct ApportionedJob {
  std::int64_t attempt = 0;
  std::shared_ptr<const ImportedJob> job;
  /// 1 / its number of nodes.
  double share = 1;
};

struct DerivedRow {
  Label label;
  std::optional<std::int64_t> attempt;
  std::int64_t start_ms = 0;
  std::int64_t end_ms = 0;
  Amounts amounts;
};

/// Readings go to the job that they name, or else to the jobs that were there, by GPU time. The
/// rest of a job comes from Slurm's reading or an estimate. Within `metered` the node's own meter
/// has counted everything, so readings are dropped and estimates are kept out of the totals.
/// `readings` and `metered` must be in order of time.
std::vector<DerivedRow> apportion(std::vector<ApportionedJob> jobs,
                                  std::span<const Reading> readings,
                                  std::span<const Period> metered);

}  // namespace joulepod
