#pragma once

#include "operation/ledger/sqlite/tables.hpp"

// What makes a metered row count once. Its stream and sequence name it under whatever node it
// comes, since a node may be renamed, and an image's journal goes to every clone. But a journal
// that is put back from a copy gives the same numbers to other rows, so its start must agree too.

namespace joulepod {

/// A digest from 1 to 2^52, which any JSON reader keeps exactly. Stored values depend on it.
std::int64_t mix_numbers(std::initializer_list<std::int64_t> numbers);

/// For the rows of one batch.
class NewRows {
 public:
  NewRows(Database& db, std::int64_t node) : db_(db), node_(node) {}

  /// What the ledger lacks of the row, under numbers that are free. A copy of a journal has its
  /// open rows as far as they had got, so the ledger may have just the first part of one.
  std::optional<UsageRow> new_part_of(UsageRow row);

 private:
  struct Stream {
    /// This node first.
    std::vector<std::int64_t> nodes;
    std::int64_t pruned_to_sequence = -1;
    std::int64_t pruned_to_ms = 0;
    /// Once its meter is known to have gone back: how far it had got.
    std::optional<std::int64_t> counted_to_ms;
  };

  Stream& stream_numbered(std::int64_t number);
  std::optional<StoredUsage> stored_as(const UsageRow& row, std::int64_t node);
  std::optional<UsageRow> under_free_numbers(UsageRow row);
  void leave_out_time_before(std::int64_t counted_to_ms, UsageRow& row);

  Database& db_;
  std::int64_t node_;
  std::map<std::int64_t, Stream> streams_;
};

}  // namespace joulepod
