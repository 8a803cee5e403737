#include "operation/ledger/sqlite/runs.hpp"

namespace joulepod {
namespace {

/// A stay shares no time with its run if its node's clock is wrong. But the run then lacks that
/// node, and has the same user, attempt and list of nodes.
std::optional<std::int64_t> run_that_expects(Database& db, const Sighting& stay) {
  if (stay.node_list.empty()) return std::nullopt;
  return db.integer(R"sql(
      SELECT id FROM runs r WHERE job_id = ?1 AND cluster = ?2 AND attempt = ?3 AND user = ?4
        AND node_list = ?5 AND NOT EXISTS (SELECT 1 FROM stays WHERE run = r.id AND node = ?6)
      ORDER BY id DESC)sql",
                    stay.job_id, stay.cluster, stay.attempt, stay.owner.user, stay.node_list,
                    stay.node);
}

/// A first attempt that was metered to its end is sacct's job of the same id, user and length,
/// whatever their dates. One under a minute long could have that length by chance.
std::optional<std::int64_t> misdated_twin_of(Database& db, std::int64_t run) {
  return db.integer(R"sql(
      SELECT b.id FROM runs a JOIN runs b ON b.job_id = a.job_id AND b.id != a.id
        JOIN imports i ON i.run IN (a.id, b.id) JOIN runs m ON m.id = a.id + b.id - i.run
      WHERE a.id = ?1 AND a.user = b.user AND (a.cluster = b.cluster OR '' IN (a.cluster, b.cluster))
        AND i.dated AND i.state != 'REQUEUED' AND m.attempt IN ('', '0') AND i.end_ms - i.start_ms >= 60000
        AND abs((m.end_ms - m.start_ms) - (i.end_ms - i.start_ms)) <= 10000 + (i.end_ms - i.start_ms) / 200
        AND NOT EXISTS (SELECT 1 FROM imports WHERE run = m.id)
        AND NOT EXISTS (SELECT 1 FROM stays WHERE run = i.run OR (run = m.id AND NOT finished)))sql",
                    run);
}

Period period_of_run(Database& db, std::int64_t run) {
  Rows rows = db.query("SELECT start_ms, end_ms FROM runs WHERE id = ?", run);
  rows.next();
  return {instant_at_ms(rows.integer(0)), instant_at_ms(rows.integer(1))};
}

/// Where the two are far apart, Slurm's dates hold, or else those that came first.
void widen_run(Database& db, std::int64_t run, Period more, bool is_slurms) {
  Period period = period_of_run(db, run);
  if (period.begin == Instant{} || (is_slurms && are_far_apart(period, more))) {
    period = more;
  } else if (are_far_apart(period, more)) {
    period.end = std::max(period.end, period.begin + more.length());
  } else {
    period = {std::min(period.begin, more.begin), std::max(period.end, more.end)};
  }
  db.execute("UPDATE runs SET start_ms = ?, end_ms = ? WHERE id = ?", to_ms(period.begin),
             to_ms(period.end), run);
}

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
                       run, to_ms(run_slack));
  while (rows.next()) others.push_back(rows.integer(0));
  return others;
}

void absorb(LedgerTables& ledger, std::int64_t run, std::int64_t other) {
  Database& db = ledger.db;
  widen_run(db, run, period_of_run(db, other),
            db.integer("SELECT 1 FROM imports WHERE run = ?", other).has_value());
  db.execute(R"sql(
      UPDATE runs SET name = max(runs.name, b.name), attempt = coalesce(runs.attempt, b.attempt),
        alias = coalesce(runs.alias, b.alias), node_list = max(runs.node_list, b.node_list),
        incomplete = runs.incomplete OR b.incomplete, has_unseen = runs.has_unseen OR b.has_unseen
      FROM (SELECT * FROM runs WHERE id = ?2) b WHERE runs.id = ?1)sql",
             run, other);
  ledger.move_usage(other, run);
  db.execute("UPDATE stays SET run = ? WHERE run = ?", run, other);
  db.execute("UPDATE imports SET run = ? WHERE run = ?", run, other);
  db.execute("DELETE FROM runs WHERE id = ?", other);
}

#define STAY_QUERY                                                                          \
  "SELECT s.id, n.name, lost, cluster, job_id, attempt, r.name, user, account, partition,"  \
  " s.start_ms, s.end_ms, finished, end_estimated, gpus, notes, estimate, alias, known_as," \
  " gpu_w, host_w FROM stays s JOIN runs r ON r.id = s.run JOIN nodes n ON n.id = s.node"

RunStay stay_in(const Rows& rows) {
  RunStay found{.id = rows.integer(0), .node = rows.text(1), .lost = rows.integer(2) != 0};
  JobStay& stay = found.stay;
  stay.cluster = rows.text(3);
  stay.job_id = rows.text(4);
  stay.attempt = rows.text(5);
  stay.name = rows.text(6);
  stay.owner = {.user = rows.text(7), .account = rows.text(8), .partition = rows.text(9)};
  stay.start = instant_at_ms(rows.integer(10));
  stay.end = instant_at_ms(rows.integer(11));
  stay.finished = rows.integer(12) != 0;
  stay.end_estimated = rows.integer(13) != 0;
  stay.gpus = rows.real(14);
  stay.notes = parse_record<std::vector<std::string>>("notes", rows.text(15)).value();
  stay.estimate = parse_record<std::optional<JobEstimate>>("estimate", rows.text(16)).value();
  stay.alias = rows.maybe_text(17);
  stay.node = rows.text(18).empty() ? found.node : rows.text(18);
  stay.usual_gpu_power = rows.real(19) * units::W;
  stay.usual_host_power = rows.real(20) * units::W;
  return found;
}

}  // namespace

FoundRun run_of(LedgerTables& ledger, const Sighting& sighting) {
  Database& db = ledger.db;
  const Period period = sighting.period.value_or(Period{});
  const std::int64_t start = to_ms(period.begin);
  const std::int64_t end = to_ms(period.end);
  std::optional<std::int64_t> found;
  // A run with no dates starts at 0, and stands for any. Two stays on one node are two runs, and so
  // are two sacct rows that start apart and do not truly overlap.
  const bool has_namesake =
      db.integer("SELECT id FROM runs WHERE job_id = ?", sighting.job_id).has_value();
  if (has_namesake) {
    found = db.integer(R"sql(
        SELECT id FROM runs r WHERE job_id = ?1 AND (cluster = ?2 OR '' IN (cluster, ?2))
          AND coalesce(attempt = ?3, 1)
          AND (0 IN (start_ms, ?4) OR min(end_ms, ?5) - max(start_ms, ?4) >= -?7)
          AND NOT EXISTS (SELECT 1 FROM stays WHERE run = r.id AND node = ?6)
          AND NOT EXISTS (SELECT 1 FROM imports i WHERE run = r.id AND ?6 IS NULL AND dated AND ?4 > 0
                          AND i.start_ms != ?4 AND min(i.end_ms, ?5) <= max(i.start_ms, ?4))
        ORDER BY abs(start_ms - ?4) + abs(end_ms - ?5) LIMIT 1)sql",
                       sighting.job_id, sighting.cluster, sighting.attempt, start, end,
                       sighting.node, to_ms(run_slack));
  }
  if (has_namesake && !found) found = run_that_expects(db, sighting);
  if (found) return {.id = *found, .has_namesake = true};
  const JobOwner& owner = sighting.owner;
  return {db.insert("INSERT INTO runs (job_id, cluster, attempt, start_ms, end_ms, user, account, "
                    "partition, name) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    sighting.job_id, sighting.cluster, sighting.attempt, start, end, owner.user,
                    owner.account, owner.partition, sighting.name),
          true, has_namesake};
}

void extend_run(LedgerTables& ledger, std::int64_t run, const Sighting& sighting) {
  Database& db = ledger.db;
  const JobOwner& owner = sighting.owner;
  db.execute(R"sql(
      UPDATE runs SET cluster = iif(cluster = '', ?2, cluster), attempt = coalesce(attempt, ?3),
        user = iif(user = '', ?4, user), account = iif(account = '', ?5, account),
        partition = iif(partition = '', ?6, partition), name = iif(name = '', ?7, name),
        alias = coalesce(alias, ?8), node_list = iif(node_list = '', ?9, node_list)
      WHERE id = ?1)sql",
             run, sighting.cluster, sighting.attempt, owner.user, owner.account, owner.partition,
             sighting.name, sighting.alias, sighting.node_list);
  if (!sighting.period) return;
  widen_run(db, run, *sighting.period, /*is_slurms=*/!sighting.node);
  for (const std::int64_t other : runs_to_absorb(db, run)) absorb(ledger, run, other);
  absorb_misdated_twin(ledger, run);
}

bool absorb_misdated_twin(LedgerTables& ledger, std::int64_t run) {
  const auto twin = misdated_twin_of(ledger.db, run);
  if (twin) absorb(ledger, run, *twin);
  return twin.has_value();
}

Run read_run(Database& db, std::int64_t id) {
  Rows rows = db.query(R"sql(
      SELECT job_id, coalesce(i.alias, r.alias), cluster, name, user, account, partition,
        r.start_ms, r.end_ms, coalesce(nullif(i.state, ''), r.state),
        end_confirmed OR coalesce(i.state != '', 0), coalesce(nullif(i.node_list, ''), r.node_list),
        settled, i.gpus
      FROM runs r LEFT JOIN imports i ON i.run = r.id WHERE id = ?)sql",
                       id);
  // It has been found to be a part of another.
  if (!rows.next()) return {};
  Run run{.id = id,
          .job_id = rows.text(0),
          .alias = rows.maybe_text(1),
          .cluster = rows.text(2),
          .name = rows.text(3),
          .owner = {.user = rows.text(4), .account = rows.text(5), .partition = rows.text(6)},
          .state = rows.text(9),
          .end_confirmed = rows.integer(10) != 0,
          .node_list = rows.text(11),
          .settled = rows.integer(12) != 0};
  if (rows.integer(7) > 0)
    run.period = {instant_at_ms(rows.integer(7)), instant_at_ms(rows.integer(8))};
  if (!rows.is_null(13)) run.imported_gpus = rows.real(13);
  for (Rows stays = db.query(STAY_QUERY " WHERE run = ?", id); stays.next();)
    run.stays.push_back(stay_in(stays));
  return run;
}

JobStay read_stay(Database& db, std::int64_t id) {
  Rows rows = db.query(STAY_QUERY " WHERE s.id = ?", id);
  if (!rows.next()) throw std::runtime_error("usage of no job");
  JobStay stay = stay_in(rows).stay;
  Rows run =
      db.query("SELECT node_list FROM runs WHERE id = (SELECT run FROM stays WHERE id = ?)", id);
  if (run.next()) stay.node_list = run.text(0);
  return stay;
}

bool apply_news(Database& db, const RunNews& news) {
  db.execute(R"sql(
      UPDATE runs SET alias = coalesce(?2, alias), name = coalesce(?3, name),
        state = coalesce(?4, state), end_ms = max(end_ms, coalesce(?5, 0)),
        end_confirmed = end_confirmed OR ?5 IS NOT NULL, settled = settled OR ?6,
        incomplete = incomplete AND NOT ?7
      WHERE id = ?1)sql",
             news.run, news.alias, news.name, news.state,
             news.confirmed_end ? std::optional(to_ms(*news.confirmed_end)) : std::nullopt,
             news.settled, news.complete);
  for (const std::int64_t stay : news.lost_stays)
    db.execute("UPDATE stays SET lost = 1 WHERE id = ? AND NOT finished", stay);
  if (news.settled)
    db.execute("UPDATE stays SET lost = 1 WHERE run = ? AND NOT finished", news.run);
  return news.settled || news.confirmed_end || !news.lost_stays.empty();
}

}  // namespace joulepod
