#pragma once

#include "operation/ledger/sqlite/tables.hpp"

namespace joulepod {

/// Opens a ledger at today's version. An older one is upgraded in steps, each a transaction, so
/// that after a kill it goes on where it stopped. To read a small one, or one that cannot be
/// written, a temporary copy is upgraded.
Result<std::unique_ptr<LedgerTables>> open_tables(const std::string& path, Database::Access access,
                                                  Duration timeout);

}  // namespace joulepod
