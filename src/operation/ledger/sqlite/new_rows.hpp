#pragma once

#include "operation/ledger/sqlite/tables.hpp"

// Makes a metered row count once. Its stream and sequence number identify it whichever node sends
// it, since a node may be renamed, and every clone of an image has the image's journal. A journal
// that is restored from a copy gives the same numbers to other rows, so the start must agree too.

namespace joulepod {

/// A digest from 1 to 2^52, which any JSON reader keeps exactly. Stored values depend on it.
std::int64_t mix_numbers(std::initializer_list<std::int64_t> numbers);

/// For the rows of one batch.
class NewRows {
 public:
  NewRows(Database& db, std::int64_t node) : db_(db), node_(node) {}

  /// The part of the row that the ledger lacks, with a stream and a sequence number that are not in
  /// use. The ledger may have the row's first part, from a journal that was copied while it grew.
  std::optional<UsageRow> new_part_of(UsageRow row);

 private:
  struct Stream {
    /// This node first.
    std::vector<std::int64_t> nodes;
    std::int64_t pruned_to_sequence = -1;
    std::int64_t pruned_to_ms = 0;
    /// Set once its journal is known to have been restored: the end of what was stored until then.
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
