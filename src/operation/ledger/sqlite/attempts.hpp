#pragma once

#include "operation/ledger/attempt.hpp"
#include "operation/ledger/sqlite/tables.hpp"

// Job identity. Slurm's ids wrap and a requeued job keeps its own, so records are of one
// attempt only if cluster and id agree and their times overlap. The table `runs` holds the
// attempts, and its column `attempt` is Slurm's restart count.

namespace joulepod {

/// One node's record of an attempt, or sacct's.
struct AttemptRecord {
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

struct FoundAttempt {
  std::int64_t id = 0;
  bool is_new = false;
  bool job_id_was_known = false;
};

/// The attempt that it belongs to, made if need be.
FoundAttempt attempt_of(LedgerTables& ledger, const AttemptRecord& record);

/// Extends the attempt's period to the record's, fills in what it lacked, and absorbs any other
/// attempt that now proves to be the same.
void extend_attempt(LedgerTables& ledger, std::int64_t attempt, const AttemptRecord& record);

/// Joins sacct's record of a job and a meter's whose clock was wrong. False if there is none.
bool absorb_misdated_twin(LedgerTables& ledger, std::int64_t attempt);

/// With its stays, and with what an import says of it.
Attempt read_attempt(Database& db, std::int64_t id);
/// As a meter would send it, with the attempt's owner and names.
JobStay read_stay(Database& db, std::int64_t id);

/// Returns whether the attempt's estimates may have to change.
bool apply_update(Database& db, const AttemptUpdate& update);

}  // namespace joulepod
