#pragma once

#include <span>

#include "ledger/ledger.hpp"

namespace joulepod {

/// Refuses what no meter would write.
Result<void> check_usage(const UsageBatch& batch);

/// Inside `write`. Returns how many rows were new: adding a batch again changes nothing.
std::size_t merge_usage(Ledger& ledger, const UsageBatch& batch);
/// The same, checked and as one transaction.
Result<std::size_t> add_usage(Ledger& ledger, std::span<const UsageBatch> batches);

struct UsagePage {
  /// Tells this ledger from another, or from one that was made anew.
  std::int64_t ledger = 0;
  /// One for each node.
  std::vector<UsageBatch> batches;
  /// To ask for the next page with.
  std::int64_t last_row = 0;
};

/// Metered rows in the order in which they were stored.
Result<UsagePage> usage_after(Ledger& ledger, std::int64_t row, int most);

}  // namespace joulepod
