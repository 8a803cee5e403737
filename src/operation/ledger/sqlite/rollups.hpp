#pragma once

#include <map>

#include "operation/ledger/sqlite/database.hpp"
#include "operation/ledger/usage_group.hpp"

// A roll-up is one node's usage of one day in UTC, as a packed list of groups. docs/ledger.md has
// the layout.

namespace joulepod {

inline constexpr std::int64_t rollups_in_a_day = std::int64_t{1} << 24;
constexpr std::int64_t rollup_id(std::int64_t day, std::int64_t node) {
  return day * rollups_in_a_day + node;
}

/// The first and the last day that a row reaches into.
std::pair<std::int64_t, std::int64_t> days_of(const UsageGroup& row);

/// Reads the groups of one roll-up.
class RollupReader {
 public:
  RollupReader(std::int64_t id, std::string_view packed) : id_(id), rest_(packed) {}

  /// False at the end. It reuses the memory of `group`.
  bool next(UsageGroup& group);

 private:
  std::int64_t id_;
  std::string_view rest_;
};

/// Empty if there is none.
std::vector<UsageGroup> read_rollup(Database& db, std::int64_t id);

/// Changes roll-ups within one transaction. Nothing is stored until `flush`.
class RollupEditor {
 public:
  explicit RollupEditor(Database& db) : db_(db) {}

  /// Metered rows that differ only in time share a group. Any other row may be replaced one day,
  /// and has its own, so that a closed period's sums are then added up exactly as before.
  void add(const UsageGroup& row);
  /// Marks the row as removed in that epoch, or with none erases it.
  void retire(const UsageGroup& row, std::optional<std::int64_t> epoch);
  void move_attempt(std::int64_t id, std::int64_t from_attempt, std::int64_t to_attempt);
  void flush();
  void discard() { edited_.clear(); }

 private:
  std::vector<UsageGroup>& groups_of(std::int64_t id);
  void add_to_day(std::int64_t day, const UsageGroup& part);

  Database& db_;
  std::map<std::int64_t, std::vector<UsageGroup>> edited_;
};

}  // namespace joulepod
