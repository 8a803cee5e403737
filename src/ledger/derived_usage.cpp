#include "ledger/derived_usage.hpp"

#include "ledger/gpu_naming.hpp"
#include "slurm/host_list.hpp"

namespace joulepod {
namespace {

/// A meter counts without a break from a stream's first row to its last, and a reboot or a lost
/// journal starts another stream. Rows that close together come in any order, so each end of a
/// stream is sought among more rows than a node has open at once.
std::vector<Period> metered_spans(Database& db, std::int64_t node) {
  const auto stream_after = [&](std::int64_t stream) {
    return db.integer("SELECT min(stream) FROM usage WHERE node = ? AND stream > ?", node, stream);
  };
  std::vector<Period> spans;
  for (auto stream = stream_after(-1); stream; stream = stream_after(*stream)) {
    Rows ends = db.query(R"sql(
        WITH own AS NOT MATERIALIZED (SELECT * FROM usage WHERE node = ?1 AND stream = ?2)
        SELECT (SELECT min(start_ms) FROM (SELECT start_ms FROM own ORDER BY sequence LIMIT 128)),
               (SELECT max(end_ms) FROM (SELECT end_ms FROM own ORDER BY sequence DESC LIMIT 128)))sql",
                         node, *stream);
    ends.next();
    spans.push_back({instant_at_ms(ends.integer(0)), instant_at_ms(ends.integer(1))});
  }
  std::ranges::sort(spans, {}, &Period::begin);
  return spans;
}

}  // namespace

const Derivation::NodeFacts& Derivation::facts_of(std::int64_t node) {
  if (const auto known = facts_.find(node); known != facts_.end()) return known->second;
  const bool has_readings =
      ledger_.db.integer("SELECT 1 FROM readings WHERE node = ?", node).has_value();
  return facts_[node] = {has_readings, metered_spans(ledger_.db, node)};
}

std::vector<std::int64_t> Derivation::nodes_of(const ImportedJob& job) {
  std::vector<std::int64_t> nodes;
  for (const std::string& name : expand_hosts(job.node_list).value_or(std::vector<std::string>{})) {
    nodes.push_back(ledger_.node_id(name));
  }
  if (nodes.empty()) nodes.push_back(ledger_.node_id(unknown_node));
  return nodes;
}

bool Derivation::has_stay(std::int64_t run, std::int64_t node) {
  // Where its nodes are not known, any stay may be the one.
  return ledger_.db
      .integer(
          "SELECT 1 FROM stays WHERE run = ?1 AND (node = ?2 OR (SELECT name FROM nodes WHERE id = "
          "?2) = ?3)",
          run, node, std::string_view(unknown_node))
      .has_value();
}

void Derivation::put(const std::vector<DerivedRow>& rows, std::int64_t node, Existing& existing) {
  for (const DerivedRow& row : rows) {
    const StoredUsage stored{row.start_ms, row.end_ms, ledger_.label_id(row.label),
                             node,         row.run,    row.amounts};
    if (const auto same = existing.find(stored); same != existing.end()) {
      existing.erase(same);
    } else {
      ledger_.add_row(stored, {});
      std::int64_t& latest = derived_to_ms_[node];
      latest = std::max(latest, row.end_ms);
    }
  }
}

void Derivation::retire(const Existing& existing) {
  for (const auto& [row, id] : existing) ledger_.retire_row(id);
}

void Derivation::derive_job(std::int64_t run, const ImportedJob& job, Existing& existing,
                            bool may_have_stays) {
  const std::vector<std::int64_t> nodes = nodes_of(job);
  const JobOnNode part{run, std::make_shared<ImportedJob>(job),
                       1 / static_cast<double>(nodes.size())};
  for (const std::int64_t node : nodes) {
    const NodeFacts& facts = facts_of(node);
    if (facts.has_readings) {
      whole_nodes_.insert(node);
    } else if (!may_have_stays || !has_stay(run, node)) {
      put(apportion({part}, {}, facts.metered), node, existing);
    }
  }
}

void Derivation::note_new_job(std::int64_t run, const ImportedJob& job) {
  Existing none;
  derive_job(run, job, none, /*may_have_stays=*/false);
}

void Derivation::note_changed_job(std::int64_t run, const ImportedJob& job) {
  Existing existing;
  for (Rows rows = ledger_.db.query(
           "SELECT " USAGE_COLUMNS
           ", id FROM usage u WHERE run = ? AND stream IS NULL AND removed IS NULL",
           run);
       rows.next();) {
    const StoredUsage row = stored_usage_in(rows);
    if (facts_of(row.node).has_readings) {
      whole_nodes_.insert(row.node);
    } else {
      existing.emplace(row, rows.integer(usage_column_count));
    }
  }
  derive_job(run, job, existing, /*may_have_stays=*/true);
  retire(existing);
}

void Derivation::note_stay(std::int64_t run, std::int64_t node) {
  if (!ledger_.db.integer("SELECT 1 FROM imports WHERE run = ?", run)) return;
  Existing replaced;
  for (Rows rows =
           ledger_.db.query("SELECT " USAGE_COLUMNS
                            ", id FROM usage u WHERE run = ? AND stream IS NULL AND removed IS NULL"
                            " AND (node = ? OR node = (SELECT id FROM nodes WHERE name = ?))",
                            run, node, std::string_view(unknown_node));
       rows.next();) {
    replaced.emplace(stored_usage_in(rows), rows.integer(usage_column_count));
  }
  retire(replaced);
}

void Derivation::note_metered(std::int64_t node, Period period) {
  Database& db = ledger_.db;
  const std::int64_t begin_ms = to_ms(period.begin);
  const std::int64_t end_ms = to_ms(period.end);
  if (db.integer("SELECT 1 FROM readings WHERE node = ?1 AND bucket_ms BETWEEN ?2 - "
                 "3600000 AND ?3 AND end_ms > ?2",
                 node, begin_ms, end_ms)) {
    whole_nodes_.insert(node);
  }
  if (!db.integer("SELECT 1 FROM nodes WHERE id = ? AND derived_to_ms > ?", node, begin_ms)) return;
  // Jobs that no hook saw have their energy in the meter's unattributed rows now.
  std::map<std::int64_t, ImportedJob> jobs;
  for (Rows rows = db.query(IMPORTED_JOB_QUERY R"sql( WHERE run IN (
           SELECT run FROM usage INDEXED BY usage_by_start
           WHERE start_ms >= ?2 - (SELECT longest_row_ms FROM ledger) AND start_ms < ?3
             AND end_ms > ?2 AND node = ?1 AND stream IS NULL AND removed IS NULL))sql",
                            node, begin_ms, end_ms);
       rows.next();) {
    jobs.emplace(rows.integer(0), imported_job_in(rows));
  }
  for (const auto& [run, job] : jobs) note_changed_job(run, job);
}

void Derivation::finish() {
  if (!whole_nodes_.empty()) derive_whole_nodes();
  for (const auto& [node, end_ms] : std::exchange(derived_to_ms_, {})) {
    ledger_.db.execute(
        "UPDATE nodes SET derived_to_ms = max(coalesce(derived_to_ms, 0), ?) WHERE id = ?", end_ms,
        node);
  }
}

void Derivation::derive_whole_nodes() {
  Database& db = ledger_.db;
  facts_.clear();
  std::map<std::int64_t, std::vector<JobOnNode>> jobs;
  for (Rows rows = db.query(IMPORTED_JOB_QUERY); rows.next();) {
    const auto job = std::make_shared<const ImportedJob>(imported_job_in(rows));
    const std::vector<std::int64_t> nodes = nodes_of(*job);
    for (const std::int64_t node : nodes) {
      if (!whole_nodes_.contains(node) || has_stay(rows.integer(0), node)) continue;
      jobs[node].push_back({rows.integer(0), job, 1 / static_cast<double>(nodes.size())});
    }
  }
  std::map<std::int64_t, Existing> existing;
  for (Rows rows = db.query("SELECT " USAGE_COLUMNS
                            ", id FROM usage u WHERE stream IS NULL AND removed IS NULL");
       rows.next();) {
    const StoredUsage row = stored_usage_in(rows);
    if (whole_nodes_.contains(row.node))
      existing[row.node].emplace(row, rows.integer(usage_column_count));
  }
  for (const std::int64_t node : std::exchange(whole_nodes_, {})) {
    std::vector<Reading> readings;
    for (Rows rows = db.query(READING_QUERY " WHERE node = ? ORDER BY bucket_ms", node);
         rows.next();) {
      readings.push_back(reading_in(rows));
    }
    if (drop_other_namings(readings)) named_twice_.insert(node);
    put(apportion(std::move(jobs[node]), readings, facts_of(node).metered), node, existing[node]);
    retire(existing[node]);
  }
}

}  // namespace joulepod
