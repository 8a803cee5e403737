#pragma once

#include "operation/ledger/delivery.hpp"
#include "operation/ledger/sqlite/derived_usage.hpp"

namespace joulepod {

struct MergedUsage {
  std::size_t new_rows = 0;
  /// Those of the batch's stays.
  std::set<std::int64_t> attempts;
};

/// Inside `write`. Adding a batch again changes nothing.
MergedUsage merge_usage(LedgerTables& ledger, const UsageBatch& batch, Derivation& derivation);

/// Marks the node's unfinished stays as lost if its meter began anew after them, as it does when
/// the journal is gone. With a stream, only that one is looked at.
void find_lost_stays(LedgerTables& ledger, std::int64_t node, std::optional<std::int64_t> stream,
                     Derivation& derivation);

/// Inside `read`.
UsagePage read_usage_page(LedgerTables& ledger, const UsageCursor& cursor, int most,
                          bool with_merged_nodes);

}  // namespace joulepod
