#pragma once

#include "operation/ledger/run.hpp"
#include "operation/ledger/sqlite/tables.hpp"

// Job identity. Slurm's ids wrap and a requeued job keeps its own, so records are of one
// attempt only if cluster and id agree and their times overlap. The table `runs` holds the
// attempts, and its column `attempt` is Slurm's restart count.

namespace joulepod {

/// One node's record of a run, or sacct's.
struct Sighting {
  std::string cluster;
  std::string job_id;
  std::string name;
  JobOwner owner;
  /// Empty for output with no dates.
  std::optional<Period> period;
  /// The rest comes only from a node's hooks.
  std::optional<std::string> restart_count;
  std::optional<std::int64_t> node;

  std::optional<std::string> alias;
  std::string node_list;
};

struct FoundRun {
  std::int64_t id = 0;
  bool is_new = false;

  bool job_id_was_known = false;
};

/// The run that it belongs to, made if need be.
FoundRun run_of(LedgerTables& ledger, const Sighting& sighting);

/// Extends the attempt's period to the record's, fills in what it lacked, and absorbs any other
/// attempt that now proves to be the same.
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
