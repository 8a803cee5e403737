#pragma once

#include <stop_token>

#include "operation/ledger/sqlite/tables.hpp"

namespace joulepod {

/// As `LedgerStore::prune`. Each day is a transaction of its own, so that others wait little.
Result<std::int64_t> prune_rows(LedgerTables& ledger, Instant before, const std::stop_token& stop);

}  // namespace joulepod
