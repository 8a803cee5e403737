#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "operation/ledger/sqlite/rollups.hpp"

namespace joulepod {

const Schema& ledger_schema();

/// A usage row as the ledger keeps it.
struct StoredUsage {
  std::int64_t start_ms = 0;
  std::int64_t end_ms = 0;
  std::int64_t label = 0;
  std::int64_t node = 0;
  std::optional<std::int64_t> attempt;
  Amounts amounts;

  auto operator<=>(const StoredUsage&) const = default;
};

/// From the columns start_ms and end_ms.
Period period_in(const Rows& rows);
/// From the columns user, account and partition.
JobOwner owner_in(const Rows& rows);

template <class T>
std::optional<std::int64_t> maybe_ms(const std::optional<T>& time) {
  return time ? std::optional(to_ms(*time)) : std::nullopt;
}

/// These two need all the columns of `usage`.
StoredUsage stored_usage_in(const Rows& rows);
/// It reuses the memory of `row`.
void read_usage_row(const Rows& rows, UsageGroup& row);

/// The rows that reach into the time from :from to :to and meet a further condition, in order.
/// The few long ones have an index of their own, so that one of them does not widen every search.
#define USAGE_BETWEEN(AND_MORE)                                                          \
  "SELECT * FROM usage INDEXED BY usage_by_start WHERE end_ms - start_ms <= 1200000"     \
  " AND start_ms >= :from - 1200000 AND start_ms < :to AND end_ms > :from " AND_MORE     \
  " UNION ALL SELECT * FROM usage INDEXED BY long_usage"                                 \
  " WHERE end_ms - start_ms > 1200000 AND end_ms > :from"                                \
  " AND end_ms < :to + (SELECT longest_row_ms FROM ledger) AND start_ms < :to " AND_MORE \
  " ORDER BY start_ms, id"

/// Reports leave out nested usage, which another row has too, but state what was unseen of it.
inline bool is_reported(const UsageKind& kind) {
  return kind.use != Use::nested || kind.gpu_method == Method::unseen;
}

/// A ledger's database, with the nodes, labels and usage rows that the other files here build on.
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
  /// As ImportWriter's. It notes that the node is of that cluster.
  std::string name_in_cluster(const std::string& cluster, const std::string& name);
  void note_cluster(std::int64_t node, const std::string& cluster);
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
  void move_usage(std::int64_t from_attempt, std::int64_t to_attempt);
  /// The roll-ups that have an attempt's usage.
  std::set<std::int64_t> rollups_of(std::int64_t attempt);

  /// Brings the roll-ups and the metered spans up to date with this transaction's rows.
  void roll_up_new_rows();
  /// The same for a limited number of rows. False if there were none.
  bool roll_up_some();

  Database db;

 private:
  RollupEditor rollups_{db};
  std::unordered_map<std::string, std::int64_t> nodes_;
  std::map<std::pair<std::string, std::string>, std::string> names_in_clusters_;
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
