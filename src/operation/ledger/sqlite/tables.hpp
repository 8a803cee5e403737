#pragma once

#include <map>
#include <set>

#include "operation/ledger/sqlite/rollups.hpp"

namespace joulepod {

const Schema& ledger_schema();

/// A usage row as the ledger keeps it.
struct StoredUsage {
  std::int64_t start_ms = 0;
  std::int64_t end_ms = 0;
  std::int64_t label = 0;
  std::int64_t node = 0;
  std::optional<std::int64_t> run;
  Amounts amounts;

  auto operator<=>(const StoredUsage&) const = default;
};

/// To be selected first, for the two readers below.
#define USAGE_COLUMNS                                                             \
  "u.start_ms, u.end_ms, u.label, u.node, u.run, u.gpu_ms, u.gpu_mj, u.host_mj, " \
  "u.host_measured_mj, u.throttled_ms, u.id, u.added, u.removed, u.stay, u.stream, u.sequence"
namespace usage_column {
enum : int { id = 10, added, removed, stay, stream, sequence };
}
StoredUsage stored_usage_in(const Rows& rows);
/// It keeps the memory of the group's segments.
void read_usage_row(const Rows& rows, UsageGroup& row);

/// The rows that reach into the time from ?1 to ?2 and meet a further condition, by their starts.
/// The few long ones have an index of their own, so that one of them does not widen every search.
#define USAGE_BETWEEN(AND_MORE)                                                           \
  "SELECT " USAGE_COLUMNS                                                                 \
  " FROM usage u INDEXED BY usage_by_start WHERE end_ms - start_ms <= 1200000"            \
  " AND start_ms >= ?1 - 1200000 AND start_ms < ?2 AND end_ms > ?1 " AND_MORE             \
  " UNION ALL SELECT " USAGE_COLUMNS                                                      \
  " FROM usage u INDEXED BY long_usage WHERE end_ms - start_ms > 1200000 AND end_ms > ?1" \
  " AND end_ms < ?2 + (SELECT longest_row_ms FROM ledger) AND start_ms < ?2 " AND_MORE    \
  " ORDER BY 1, 11"

/// Whether reports see it: nested usage is another row's too, but what was unseen is stated.
inline bool is_reported(const UsageKind& kind) {
  return kind.use != Use::nested || kind.gpu_method == Method::unseen;
}

/// The common ground of a ledger's tables. The other files here have what is done with them.
class LedgerTables {
 public:
  explicit LedgerTables(Database database) : db(std::move(database)) {}
  LedgerTables(const LedgerTables&) = delete;
  LedgerTables& operator=(const LedgerTables&) = delete;

  /// The roll-ups have the transaction's rows when it ends.
  Result<void> write(const std::function<Result<void>()>& work);

  // These belong inside a transaction.
  std::int64_t node_id(const std::string& name);
  /// The same for a name that Slurm or an import gives, which may be another than the agent's.
  std::int64_t node_known_as(const std::string& name);
  std::int64_t label_id(const Label& label);
  /// Indexed by id.
  std::vector<std::string> node_names();
  std::vector<Label> labels();
  const UsageKind& kind_of(std::int64_t label);

  /// Where a metered row comes from.
  struct Origin {
    std::optional<std::int64_t> stay, stream, sequence;
  };
  void add_row(const StoredUsage& row, const Origin& origin);
  /// A row that a closed period may have counted stays, marked with the epoch in which it went.
  void retire_row(std::int64_t id);
  void move_usage(std::int64_t from_run, std::int64_t to_run);
  /// The roll-ups that have a run's usage.
  std::set<std::int64_t> rollups_of(std::int64_t run);

  /// Brings the roll-ups and the metered spans up to date with this transaction's rows.
  void roll_up_new_rows();
  /// Takes in some of the rows that they lack. False if there were none.
  bool roll_up_some();

  Database db;

 private:
  RollupEditor rollups_{db};
  std::unordered_map<std::string, std::int64_t> nodes_;
  std::map<Label, std::int64_t> labels_;
  std::unordered_map<std::int64_t, UsageKind> kinds_;
  std::int64_t epoch_ = 0;
  std::int64_t longest_row_ms_ = 0;
  /// Row ids. One that has been rolled up is not given again, though its row may be deleted.
  std::int64_t rolled_up_to_ = 0;
  std::int64_t last_row_ = 0;
  bool has_new_rows_ = false;
};

}  // namespace joulepod
