#pragma once

#include <map>
#include <tuple>

#include "ledger/database.hpp"
#include "ledger/usage.hpp"

namespace joulepod {

/// In a node's or the server's state folder.
inline std::string ledger_file_in(const std::string& folder) { return folder + "/ledger.sqlite"; }

const Schema& ledger_schema();

/// The words on a usage row, which many rows share.
struct Label {
  UsageKind kind;
  JobOwner owner;

  auto operator<=>(const Label&) const = default;
};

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

/// The columns that `stored_usage_in` reads, to be selected first.
#define USAGE_COLUMNS                                                             \
  "u.start_ms, u.end_ms, u.label, u.node, u.run, u.gpu_ms, u.gpu_mj, u.host_mj, " \
  "u.host_measured_mj, u.throttled_ms"
inline constexpr int usage_column_count = 10;
StoredUsage stored_usage_in(const Rows& rows);

/// Stored usage. This class has the tables' common ground; metered_usage, imported_usage and report
/// have what is done with them.
class Ledger {
 public:
  using Access = Database::Access;
  static Result<Ledger> open(const std::string& path, Access access,
                             Duration patience = 30 * units::s);

  Result<void> read(const std::function<Result<void>()>& work) { return db.read(work); }
  Result<void> write(const std::function<Result<void>()>& work);

  // These belong inside `read` or `write`.
  std::int64_t node_id(const std::string& name);
  std::int64_t label_id(const Label& label);
  /// Indexed by id.
  std::vector<std::string> node_names();
  std::vector<Label> labels();

  /// Where a metered row comes from.
  struct Origin {
    std::optional<std::int64_t> stay, stream, sequence;
  };
  /// False if the ledger has that metered row already.
  bool add_row(const StoredUsage& row, const Origin& origin);
  /// A row that a closed period may have counted stays, marked with the epoch in which it went.
  void retire_row(std::int64_t id);

  Database db;

 private:
  explicit Ledger(Database database) : db(std::move(database)) {}

  std::unordered_map<std::string, std::int64_t> nodes_;
  std::map<Label, std::int64_t> labels_;
  std::int64_t epoch_ = 0;
  std::int64_t longest_row_ms_ = 0;
};

}  // namespace joulepod
