#include "operation/ledger/sqlite/upgrade.hpp"

#include <unistd.h>

#include <filesystem>

#include "base/os/descriptor.hpp"
#include "operation/ledger/sqlite/metered_usage.hpp"

namespace joulepod {
namespace {

/// A smaller ledger is upgraded in well under a second.
constexpr std::uintmax_t large_ledger_bytes = 32 << 20;

class UpgradeProgress {
 public:
  UpgradeProgress(const std::string& path, bool is_shown) : path_(path), is_shown_(is_shown) {}

  void print(std::string_view text) const {
    if (!is_shown_) return;
    const std::string line = fmt::format("migrating {} to version {}: {}\n", printable(path_),
                                         ledger_schema().migrations.size(), text);
    static_cast<void>(write_all(STDERR_FILENO, line));
  }

  void advance_to(std::int64_t row, std::int64_t rows) {
    const std::int64_t percent = 100 * row / std::max<std::int64_t>(rows, 1);
    if (percent / 5 > percent_ / 5) print(fmt::format("{}% ({} of {} rows)", percent, row, rows));
    percent_ = percent;
  }

 private:
  const std::string& path_;
  bool is_shown_;
  std::int64_t percent_ = -5;
};

Result<bool> is_up_to_date(Database& db) {
  if (TRY(db.version(ledger_schema())) < std::ssize(ledger_schema().migrations)) return false;
  bool upgrading = false;
  TRY(db.read([&]() -> Result<void> {
    upgrading = db.integer("SELECT upgrading FROM ledger") != 0;
    return {};
  }));
  return !upgrading;
}

/// Where hooks and the agent named a node differently, a job has a stay under each name, and the
/// agent's never finished.
void join_twin_stays(Database& db) {
  db.execute(R"sql(
      UPDATE stays SET finished = 1, end_ms = twin.end_ms, gpus = 0, known_as = nodes.name
      FROM stays twin JOIN nodes ON nodes.id = twin.node
      WHERE NOT stays.finished AND twin.run = stays.run AND twin.start_ms = stays.start_ms
        AND twin.finished AND EXISTS (SELECT 1 FROM metered a JOIN metered b USING (stream)
                                      WHERE a.node = stays.node AND b.node = twin.node))sql");
}

/// Version 2 did not note which nodes came by a merge, but two that were metered at once are two
/// machines. The ledger's own node is unmarked when it next stores usage.
void mark_merged_nodes(Database& db) {
  db.execute(R"sql(
      UPDATE nodes SET merged = 1 WHERE source_row IS NULL AND EXISTS (
        SELECT 1 FROM metered a CROSS JOIN metered b
        WHERE a.node = nodes.id AND b.node != a.node AND b.stream != a.stream
          AND min(a.end_ms, b.end_ms) - max(a.start_ms, b.start_ms) > 60000))sql");
}

/// Version 2 took all the time between a stream's first and last row as metered, and so could hide
/// imported history. Its stays could also remain unfinished for ever.
void derive_again(LedgerTables& ledger) {
  Database& db = ledger.db;
  Derivation derivation(ledger);
  for (Rows rows = db.query(R"sql(
           SELECT i.run FROM imports i CROSS JOIN usage u ON u.run = i.run JOIN labels l ON l.id = label
           WHERE dated AND use = 'nested' AND stream IS NULL AND removed IS NULL)sql");
       rows.next();) {
    derivation.note_changed_attempt(rows.integer("run"));
  }
  std::vector<std::int64_t> nodes;
  for (Rows rows = db.query("SELECT DISTINCT node FROM metered"); rows.next();)
    nodes.push_back(rows.integer("node"));
  for (const std::int64_t node : nodes) {
    if (db.integer("SELECT 1 FROM readings WHERE node = ?", node)) derivation.note_readings(node);
    find_lost_stays(ledger, node, {}, derivation);
  }
  derivation.finish();
}

Result<void> finish_upgrade(LedgerTables& ledger, UpgradeProgress& progress) {
  Database& db = ledger.db;
  while (!TRY(is_up_to_date(db))) {
    TRY(ledger.write([&]() -> Result<void> {
      progress.advance_to(db.integer("SELECT rolled_up_to FROM ledger").value(),
                          db.integer("SELECT max(id) FROM usage").value_or(0));
      if (ledger.roll_up_some()) return {};
      join_twin_stays(db);
      mark_merged_nodes(db);
      derive_again(ledger);
      db.execute("UPDATE ledger SET upgrading = 0");
      return {};
    }));
  }
  return {};
}

}  // namespace

Result<std::unique_ptr<LedgerTables>> open_tables(const std::string& path, Database::Access access,
                                                  Duration timeout) {
  const Schema& schema = ledger_schema();
  std::error_code error;
  const bool is_large = std::filesystem::file_size(path, error) > large_ledger_bytes && !error;
  const bool for_writing = access == Database::Access::write;
  std::optional<Database> found;
  if (!for_writing || is_large) found = TRY(Database::open_as_it_is(path, schema, timeout));
  const bool is_current = found && TRY(is_up_to_date(*found));
  if (is_current && !for_writing) return std::make_unique<LedgerTables>(std::move(*found));

  const bool in_place = for_writing || (is_large && ::access(path.c_str(), W_OK) == 0);
  UpgradeProgress progress(path, is_large && !is_current);
  progress.print(in_place ? "this is done once, and is safe to stop; 0%"
                          : "it cannot be written, so a temporary copy is migrated; 0%");
  if (in_place) found.reset();
  auto tables = std::make_unique<LedgerTables>(
      TRY(in_place ? Database::open(path, schema, Database::Access::write, timeout)
                   : Database::temporary_copy(found ? &*found : nullptr, schema)));
  TRY(finish_upgrade(*tables, progress));
  return tables;
}

}  // namespace joulepod
