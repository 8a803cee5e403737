#pragma once

#include "operation/ledger/sqlite/database.hpp"
#include "operation/ledger/usage.hpp"

namespace joulepod {

/// Replaces what the ledger has of that stay's saving. Rows that a closed period may have counted
/// stay, marked with the epoch in which they went.
void store_saving(Database& db, std::int64_t id, const JobStay& stay);

/// Only the first that is learnt of an attempt is kept.
void store_deferral(Database& db, std::int64_t attempt, Duration span);

}  // namespace joulepod
