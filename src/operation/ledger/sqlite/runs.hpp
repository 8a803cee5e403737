#pragma once

#include "operation/ledger/run.hpp"
#include "operation/ledger/sqlite/tables.hpp"

// Job identity. Slurm's ids wrap and a requeued job keeps its own, so a record is one run: records
// belong together when cluster and id agree and their times overlap.

namespace joulepod {

/// What one node, or sacct, says of a run.
struct Sighting {
  std::string cluster;
  std::string job_id;
  std::string name;
  JobOwner owner;
  /// Empty for output with no dates.
  std::optional<Period> period;
  /// From a hook: its restart count and its node. sacct has neither.
  std::optional<std::string> attempt;
  std::optional<std::int64_t> node;
  /// Where a hook was told.
  std::optional<std::string> alias;
  std::string node_list;
};

struct FoundRun {
  std::int64_t id = 0;
  bool is_new = false;
  /// The ledger had a run with that job id.
  bool has_namesake = false;
};

/// The run that it belongs to, made if need be.
FoundRun run_of(LedgerTables& ledger, const Sighting& sighting);

/// Widens the run to the sighting, fills in what the run lacked, and takes in any other run that
/// now proves to be the same.
void extend_run(LedgerTables& ledger, std::int64_t run, const Sighting& sighting);

/// Joins sacct's record of a job and a meter's whose clock was wrong. False if the run has no twin.
bool absorb_misdated_twin(LedgerTables& ledger, std::int64_t run);

/// With its stays, and with what an import says of it.
Run read_run(Database& db, std::int64_t id);
/// As a meter would send it, with the run's owner and names.
JobStay read_stay(Database& db, std::int64_t id);

/// Returns whether the run's estimates may have to change.
bool apply_news(Database& db, const RunNews& news);

}  // namespace joulepod
