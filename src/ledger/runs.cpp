#include "ledger/runs.hpp"

namespace joulepod {
namespace {

/// sacct rounds down to seconds, and nodes' clocks and prologs are not quite together.
constexpr std::int64_t slack_ms = 2000;

/// Runs that overlap must also share no node, and not both be from sacct.
std::vector<std::int64_t> runs_to_absorb(Database& db, std::int64_t run) {
  std::vector<std::int64_t> others;
  Rows rows = db.query(R"sql(
      SELECT b.id FROM runs a JOIN runs b ON b.job_id = a.job_id AND b.id != a.id
      WHERE a.id = ?1 AND (a.cluster = b.cluster OR '' IN (a.cluster, b.cluster))
        AND coalesce(a.attempt = b.attempt, 1)
        AND min(a.end_ms, b.end_ms) - max(a.start_ms, b.start_ms) > ?2
        AND (SELECT count(*) FROM imports WHERE run IN (a.id, b.id)) < 2
        AND NOT EXISTS (SELECT 1 FROM stays x JOIN stays y USING (node) WHERE x.run = a.id AND y.run = b.id)
      LIMIT 1)sql",
                       run, slack_ms);
  while (rows.next()) others.push_back(rows.integer(0));
  return others;
}

void absorb(Database& db, std::int64_t run, std::int64_t other) {
  db.execute(R"sql(
      UPDATE runs SET start_ms = min(runs.start_ms, b.start_ms), end_ms = max(runs.end_ms, b.end_ms),
        name = max(runs.name, b.name), attempt = coalesce(runs.attempt, b.attempt)
      FROM (SELECT * FROM runs WHERE id = ?2) b WHERE runs.id = ?1)sql",
             run, other);
  for (const char* sql :
       {"UPDATE stays SET run = ? WHERE run = ?", "UPDATE usage SET run = ? WHERE run = ?",
        "UPDATE imports SET run = ? WHERE run = ?"}) {
    db.execute(sql, run, other);
  }
  db.execute("DELETE FROM runs WHERE id = ?", other);
}

}  // namespace

FoundRun run_of(Ledger& ledger, const Sighting& sighting) {
  Database& db = ledger.db;
  const Period period = sighting.period.value_or(Period{});
  const std::int64_t start = to_ms(period.begin);
  const std::int64_t end = to_ms(period.end);
  std::optional<std::int64_t> found;
  // A run with no dates starts at 0, and stands for any. Two stays on one node are two runs, and so
  // are two sacct rows that start apart and do not truly overlap.
  if (db.integer("SELECT id FROM runs WHERE job_id = ?", sighting.job_id)) {
    found = db.integer(R"sql(
        SELECT id FROM runs r WHERE job_id = ?1 AND (cluster = ?2 OR '' IN (cluster, ?2))
          AND coalesce(attempt = ?3, 1)
          AND (0 IN (start_ms, ?4) OR min(end_ms, ?5) - max(start_ms, ?4) >= -?7)
          AND NOT EXISTS (SELECT 1 FROM stays WHERE run = r.id AND node = ?6)
          AND NOT EXISTS (SELECT 1 FROM imports i WHERE run = r.id AND ?6 IS NULL AND dated AND ?4 > 0
                          AND i.start_ms != ?4 AND min(i.end_ms, ?5) <= max(i.start_ms, ?4))
        ORDER BY abs(start_ms - ?4) + abs(end_ms - ?5) LIMIT 1)sql",
                       sighting.job_id, sighting.cluster, sighting.attempt, start, end,
                       sighting.node, slack_ms);
  }
  if (found) return {*found, false};
  const JobOwner& owner = sighting.owner;
  return {db.insert("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", sighting.job_id,
                    sighting.cluster, sighting.attempt, start, end, owner.user, owner.account,
                    owner.partition, sighting.name),
          true};
}

void extend_run(Ledger& ledger, std::int64_t run, const Sighting& sighting) {
  Database& db = ledger.db;
  const JobOwner& owner = sighting.owner;
  db.execute(R"sql(
      UPDATE runs SET cluster = iif(cluster = '', ?2, cluster), attempt = coalesce(attempt, ?3),
        user = iif(user = '', ?4, user), account = iif(account = '', ?5, account),
        partition = iif(partition = '', ?6, partition), name = iif(name = '', ?7, name)
      WHERE id = ?1)sql",
             run, sighting.cluster, sighting.attempt, owner.user, owner.account, owner.partition,
             sighting.name);
  if (!sighting.period) return;
  db.execute(
      "UPDATE runs SET start_ms = iif(start_ms = 0, ?2, min(start_ms, ?2)), end_ms = max(end_ms, "
      "?3) WHERE id = ?1",
      run, to_ms(sighting.period->begin), to_ms(sighting.period->end));
  for (const std::int64_t other : runs_to_absorb(db, run)) absorb(db, run, other);
}

}  // namespace joulepod
