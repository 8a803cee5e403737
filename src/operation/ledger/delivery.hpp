#pragma once

#include "operation/ledger/usage.hpp"

// How metered rows get from one ledger to another.

namespace joulepod {

/// A place in a ledger's metered rows.
struct UsageCursor {
  /// The ledger's random identity, which changes if its file is made anew.
  std::int64_t ledger = 0;
  std::int64_t row = 0;
  /// A digest of that row. A ledger that is put back from a copy gives the same ids to other rows.
  /// Empty from a server that keeps none.
  std::optional<std::int64_t> digest;

  bool operator==(const UsageCursor&) const = default;
};

void fields(auto& field, Like<UsageCursor> auto& cursor) {
  field("ledger", cursor.ledger);
  field("row", cursor.row);
  field("digest", cursor.digest);
}

/// The rows after `after`, up to `last`.
struct UsagePage {
  UsageCursor after;
  UsageCursor last;
  /// One for each node. There are none at the ledger's end.
  std::vector<UsageBatch> batches;
};

/// A page, as an agent sends it.
struct UsageDelivery {
  UsageCursor after;
  std::int64_t last_row = 0;
  std::int64_t last_digest = 0;
  UsageBatch batch;
};

void fields(auto& field, Like<UsageDelivery> auto& delivery) {
  field("after", delivery.after);
  field("last_row", delivery.last_row);
  field("last_digest", delivery.last_digest);
  field("batch", delivery.batch);
}

/// Refuses a row whose amounts or times are out of range, or whose stay is not in the batch.
Result<void> check_usage(const UsageBatch& batch);

}  // namespace joulepod
