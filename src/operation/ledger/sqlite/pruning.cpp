#include "operation/ledger/sqlite/pruning.hpp"

#include "base/os/threads.hpp"

namespace joulepod {
namespace {

/// Whether a period that is or was closed has a part of these days. An auditor needs its rows.
bool is_filed(Database& db, std::int64_t first_day, std::int64_t last_day) {
  return db
      .integer(
          "SELECT 1 FROM closures WHERE end_ms > :from AND start_ms < :to"
          " UNION ALL SELECT 1 FROM reopenings WHERE end_ms > :from AND start_ms < :to",
          {{":from", first_day * day_ms}, {":to", (last_day + 1) * day_ms}})
      .has_value();
}

/// Records what receipts, reports and a second delivery need to know once the row is gone.
void record_pruned(Database& db, const UsageGroup& row, std::int64_t stream,
                   std::int64_t sequence) {
  const auto [first, last] = days_of(row);
  for (std::int64_t day = first; day <= last; ++day) {
    db.execute("INSERT OR IGNORE INTO pruned_days (day, done) VALUES (?, 0)", day);
    if (row.attempt)
      db.execute("INSERT OR IGNORE INTO pruned_runs (run, rollup) VALUES (?, ?)", row.attempt,
                 rollup_id(day, row.node));
  }
  db.execute(R"sql(
      INSERT INTO pruned_streams (stream, last_sequence, end_ms) VALUES (:stream, :sequence, :end)
      ON CONFLICT (stream) DO UPDATE
      SET last_sequence = max(last_sequence, :sequence), end_ms = max(end_ms, :end))sql",
             {{":stream", stream}, {":sequence", sequence}, {":end", row.extent().end_ms}});
}

/// Deletes rows that start on that day. The ledger's newest is kept, as a server's cursor names it.
std::int64_t prune_day(LedgerTables& ledger, std::int64_t day, std::int64_t first_kept_day) {
  Database& db = ledger.db;
  if (db.integer("SELECT done FROM pruned_days WHERE day = ?", day) == 1 || is_filed(db, day, day))
    return 0;
  std::vector<std::int64_t> ids;
  bool is_done = true;
  const auto newest =
      db.integer("SELECT id FROM usage WHERE +stream IS NOT NULL ORDER BY id DESC LIMIT 1");
  UsageGroup row;
  for (Rows rows = db.query(
           "SELECT * FROM usage WHERE start_ms >= ? AND start_ms < ? AND +stream IS NOT NULL",
           day * day_ms, (day + 1) * day_ms);
       rows.next();) {
    read_usage_row(rows, row);
    const std::int64_t last_day = days_of(row).second;
    if (!is_reported(ledger.kind_of(row.label)) || (last_day > day && is_filed(db, day, last_day)))
      continue;
    if (last_day >= first_kept_day || rows.integer("id") == newest) {
      is_done = false;
      continue;
    }
    record_pruned(db, row, rows.integer("stream"), rows.integer("sequence"));
    ids.push_back(rows.integer("id"));
  }
  for (const std::int64_t id : ids) db.execute("DELETE FROM usage WHERE id = ?", id);
  db.execute("UPDATE pruned_days SET done = ? WHERE day = ?", is_done, day);
  return std::ssize(ids);
}

}  // namespace

Result<std::int64_t> prune_rows(LedgerTables& ledger, Instant before, const std::stop_token& stop) {
  const std::int64_t first_kept_day = to_ms(before) / day_ms;
  std::int64_t deleted = 0;
  for (std::int64_t day = 0; day < first_kept_day && !stop.stop_requested(); ++day) {
    const std::int64_t deleted_before = deleted;
    TRY(ledger.write([&]() -> Result<void> {
      // Days with no metered usage are passed over.
      const auto next = ledger.db.integer(
          "SELECT max(?1, min(start_ms)) FROM metered WHERE end_ms > ?1", day * day_ms);
      day = next ? *next / day_ms : first_kept_day;
      if (day < first_kept_day) deleted += prune_day(ledger, day, first_kept_day);
      return {};
    }));
    // SQLite has no queue of writers: one that waits gets its turn only in a pause.
    if (deleted - deleted_before > 10'000) rest_for(stop, 0.2 * units::s);
  }
  return deleted;
}

}  // namespace joulepod
