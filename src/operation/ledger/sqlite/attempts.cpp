#include "operation/ledger/sqlite/attempts.hpp"

#include "base/formats/host_list.hpp"
#include "operation/ledger/sqlite/savings.hpp"

namespace joulepod {
namespace {

/// A stay shares no time with its attempt if its node's clock is wrong. But the attempt then lacks
/// that node, and has the same user, restart count and list of nodes.
std::optional<std::int64_t> attempt_that_expects(Database& db, const AttemptRecord& stay) {
  if (stay.node_list.empty()) return std::nullopt;
  return db.integer(R"sql(
      SELECT id FROM runs r
      WHERE job_id = :job_id AND cluster = :cluster AND attempt = :restart_count AND user = :user
        AND node_list = :node_list
        AND NOT EXISTS (SELECT 1 FROM stays WHERE run = r.id AND node = :node)
      ORDER BY id DESC)sql",
                    {{":job_id", stay.job_id},
                     {":cluster", stay.cluster},
                     {":restart_count", stay.restart_count},
                     {":user", stay.owner.user},
                     {":node_list", stay.node_list},
                     {":node", stay.node}});
}

std::optional<std::int64_t> elastic_attempt_of(Database& db, const AttemptRecord& stay) {
  if (!is_elastic(stay.restart_count.value_or(""))) return std::nullopt;
  return db.integer("SELECT id FROM runs WHERE job_id = ? AND cluster = ? AND attempt = ?",
                    stay.job_id, stay.cluster, stay.restart_count);
}

std::set<std::string> hosts_in(const std::string& node_list) {
  const auto hosts = expand_hosts(node_list).value_or(std::vector<std::string>{});
  return {hosts.begin(), hosts.end()};
}

/// Whether a metered attempt can have had the nodes that sacct lists. Any can, if sacct lists none.
bool can_have_nodes(const Attempt& metered, const std::string& node_list) {
  const std::set<std::string> listed = hosts_in(node_list);
  if (listed.empty()) return true;
  if (const auto own = hosts_in(metered.node_list); !own.empty()) return own == listed;
  return std::ranges::all_of(metered.stays, [&](const AttemptStay& each) {
    return listed.contains(each.node) || listed.contains(each.stay.node);
  });
}

/// A first attempt that was metered to its end is sacct's job with the same id, user, nodes and
/// length, whatever their dates. The lengths may differ by 10 s plus 0.5%. A job of under a minute
/// could match by chance, and is never joined.
std::optional<std::int64_t> misdated_twin_of(Database& db, std::int64_t attempt) {
  // Of the attempts a and b, i is the imported one and m the metered one.
  Rows candidates = db.query(R"sql(
      SELECT b.id AS twin, m.id AS metered, i.state, i.node_list
      FROM runs a JOIN runs b ON b.job_id = a.job_id AND b.id != a.id
        JOIN imports i ON i.run IN (a.id, b.id) JOIN runs m ON m.id = iif(i.run = a.id, b.id, a.id)
      WHERE a.id = ? AND a.user = b.user AND (a.cluster = b.cluster OR '' IN (a.cluster, b.cluster))
        AND i.dated AND m.attempt IN ('', '0') AND i.end_ms - i.start_ms >= 60000
        AND abs((m.end_ms - m.start_ms) - (i.end_ms - i.start_ms)) <= 10000 + (i.end_ms - i.start_ms) / 200
        AND NOT EXISTS (SELECT 1 FROM imports WHERE run = m.id)
        AND NOT EXISTS (SELECT 1 FROM stays WHERE run = i.run OR (run = m.id AND NOT finished)))sql",
                             attempt);
  while (candidates.next()) {
    if (parse_job_state(candidates.text("state")).value == JobState::requeued) continue;
    const Attempt metered = read_attempt(db, candidates.integer("metered"));
    if (can_have_nodes(metered, candidates.text("node_list"))) return candidates.integer("twin");
  }
  return std::nullopt;
}

Period period_of_attempt(Database& db, std::int64_t attempt) {
  Rows rows = db.query("SELECT start_ms, end_ms FROM runs WHERE id = ?", attempt);
  rows.next();
  return period_in(rows);
}

/// If the two periods are far apart, Slurm's dates are kept, or else those that were stored first.
void widen_attempt(Database& db, std::int64_t attempt, Period more, bool is_from_sacct,
                   bool may_have_gaps = false) {
  Period period = period_of_attempt(db, attempt);
  if (period.begin == Instant{} || (is_from_sacct && are_far_apart(period, more))) {
    period = more;
  } else if (!may_have_gaps && are_far_apart(period, more)) {
    period.end = std::max(period.end, period.begin + more.length());
  } else {
    period = period.extended_to(more);
  }
  db.execute("UPDATE runs SET start_ms = ?, end_ms = ? WHERE id = ?", to_ms(period.begin),
             to_ms(period.end), attempt);
}

/// Another attempt of the job that overlaps this one. It must share no node with it, and they must
/// not both be from sacct.
std::optional<std::int64_t> overlapping_twin_of(Database& db, std::int64_t attempt) {
  return db.integer(R"sql(
      SELECT b.id FROM runs a JOIN runs b ON b.job_id = a.job_id AND b.id != a.id
      WHERE a.id = :id AND (a.cluster = b.cluster OR '' IN (a.cluster, b.cluster))
        AND coalesce(a.attempt = b.attempt, 1)
        AND min(a.end_ms, b.end_ms) - max(a.start_ms, b.start_ms) > :slack
        AND (SELECT count(*) FROM imports WHERE run IN (a.id, b.id)) < 2
        AND NOT EXISTS (SELECT 1 FROM stays x JOIN stays y USING (node) WHERE x.run = a.id AND y.run = b.id)
      LIMIT 1)sql",
                    {{":id", attempt}, {":slack", to_ms(attempt_slack)}});
}

void absorb(LedgerTables& ledger, std::int64_t attempt, std::int64_t other) {
  Database& db = ledger.db;
  widen_attempt(db, attempt, period_of_attempt(db, other),
                db.integer("SELECT 1 FROM imports WHERE run = ?", other).has_value());
  db.execute(R"sql(
      UPDATE runs SET name = max(runs.name, b.name), attempt = coalesce(runs.attempt, b.attempt),
        alias = coalesce(runs.alias, b.alias), node_list = max(runs.node_list, b.node_list),
        incomplete = runs.incomplete OR b.incomplete, has_unseen = runs.has_unseen OR b.has_unseen,
        deferred_ms = coalesce(runs.deferred_ms, b.deferred_ms),
        deferred_added = coalesce(runs.deferred_added, b.deferred_added)
      FROM (SELECT * FROM runs WHERE id = :other) b WHERE runs.id = :id)sql",
             {{":id", attempt}, {":other", other}});
  ledger.move_usage(other, attempt);
  db.execute("UPDATE stays SET run = ? WHERE run = ?", attempt, other);
  db.execute("UPDATE imports SET run = ? WHERE run = ?", attempt, other);
  db.execute("DELETE FROM runs WHERE id = ?", other);
}

#define STAY_QUERY                                                                               \
  "SELECT s.*, n.name AS node_name, cluster, job_id, attempt, r.name, user, account, partition," \
  " alias, node_list FROM stays s JOIN runs r ON r.id = s.run JOIN nodes n ON n.id = s.node"

/// Without the list of nodes, which is long for a wide job, and the same for all its stays.
AttemptStay stay_in(const Rows& rows) {
  const Period period = period_in(rows);
  const std::string node = rows.text("node_name");
  const std::string known_as = rows.text("known_as");
  JobStay stay{
      .cluster = rows.text("cluster"),
      .job_id = rows.text("job_id"),
      .attempt = rows.text("attempt"),
      .name = rows.text("name"),
      .owner = owner_in(rows),
      .start = period.begin,
      .end = period.end,
      .finished = rows.flag("finished"),
      .end_estimated = rows.flag("end_estimated"),
      .gpus = rows.real("gpus"),
      .notes = parse_record<std::vector<std::string>>("notes", rows.text("notes")).value(),
      .estimate =
          parse_record<std::optional<JobEstimate>>("estimate", rows.text("estimate")).value(),
      .alias = rows.maybe_text("alias"),
      .node = known_as.empty() ? node : known_as,
      .usual_gpu_power = rows.real("gpu_w") * units::W,
      .usual_host_power = rows.real("host_w") * units::W,
      .gpu_use = parse_record<std::vector<GpuUse>>("gpu_use", rows.text("gpu_use")).value()};
  if (!rows.is_null("steps")) stay.progress.steps = rows.real("steps");
  if (!rows.is_null("tokens")) stay.progress.tokens = rows.real("tokens");
  if (const auto saving = rows.maybe_text("saving"))
    stay.saving = parse_record<StaySaving>("saving", *saving).value();
  return {
      .id = rows.integer("id"), .node = node, .stay = std::move(stay), .lost = rows.flag("lost")};
}

/// An attempt with no dates starts at 0, and matches any time. Two stays on one node are of two
/// attempts, and so are two rows of sacct that start at different times and only touch.
std::optional<std::int64_t> attempt_at_same_time(Database& db, const AttemptRecord& record) {
  const Period period = record.period.value_or(Period{});
  return db.integer(R"sql(
      SELECT id FROM runs r
      WHERE job_id = :job_id AND (cluster = :cluster OR '' IN (cluster, :cluster))
        AND coalesce(attempt = :restart_count, 1)
        AND (0 IN (start_ms, :start) OR min(end_ms, :end) - max(start_ms, :start) >= -:slack)
        AND NOT EXISTS (SELECT 1 FROM stays WHERE run = r.id AND node = :node)
        AND NOT EXISTS (
          SELECT 1 FROM imports i WHERE run = r.id AND :node IS NULL AND dated AND :start > 0
            AND i.start_ms != :start AND min(i.end_ms, :end) <= max(i.start_ms, :start))
      ORDER BY abs(start_ms - :start) + abs(end_ms - :end) LIMIT 1)sql",
                    {{":job_id", record.job_id},
                     {":cluster", record.cluster},
                     {":restart_count", record.restart_count},
                     {":start", to_ms(period.begin)},
                     {":end", to_ms(period.end)},
                     {":node", record.node},
                     {":slack", to_ms(attempt_slack)}});
}

}  // namespace

FoundAttempt attempt_of(LedgerTables& ledger, const AttemptRecord& record) {
  Database& db = ledger.db;
  const bool job_id_was_known =
      db.integer("SELECT id FROM runs WHERE job_id = ?", record.job_id).has_value();
  if (job_id_was_known) {
    std::optional<std::int64_t> found = elastic_attempt_of(db, record);
    if (!found) found = attempt_at_same_time(db, record);
    if (!found) found = attempt_that_expects(db, record);
    if (found) return {.id = *found, .job_id_was_known = true};
  }
  const Period period = record.period.value_or(Period{});
  const std::int64_t id = db.insert_row("runs", {{"job_id", record.job_id},
                                                 {"cluster", record.cluster},
                                                 {"attempt", record.restart_count},
                                                 {"start_ms", to_ms(period.begin)},
                                                 {"end_ms", to_ms(period.end)},
                                                 {"user", record.owner.user},
                                                 {"account", record.owner.account},
                                                 {"partition", record.owner.partition},
                                                 {"name", record.name}});
  return {.id = id, .is_new = true, .job_id_was_known = job_id_was_known};
}

void extend_attempt(LedgerTables& ledger, std::int64_t attempt, const AttemptRecord& record) {
  Database& db = ledger.db;
  const JobOwner& owner = record.owner;
  db.execute(R"sql(
      UPDATE runs SET cluster = iif(cluster = '', :cluster, cluster),
        attempt = coalesce(attempt, :restart_count), user = iif(user = '', :user, user),
        account = iif(account = '', :account, account),
        partition = iif(partition = '', :partition, partition), name = iif(name = '', :name, name),
        alias = coalesce(alias, :alias), node_list = iif(node_list = '', :node_list, node_list)
      WHERE id = :id)sql",
             {{":id", attempt},
              {":cluster", record.cluster},
              {":restart_count", record.restart_count},
              {":user", owner.user},
              {":account", owner.account},
              {":partition", owner.partition},
              {":name", record.name},
              {":alias", record.alias},
              {":node_list", record.node_list}});
  if (!record.period) return;
  widen_attempt(db, attempt, *record.period, /*is_from_sacct=*/!record.node,
                is_elastic(record.restart_count.value_or("")));
  if (const auto twin = overlapping_twin_of(db, attempt)) absorb(ledger, attempt, *twin);
  absorb_misdated_twin(ledger, attempt);
}

bool absorb_misdated_twin(LedgerTables& ledger, std::int64_t attempt) {
  const auto twin = misdated_twin_of(ledger.db, attempt);
  if (twin) absorb(ledger, attempt, *twin);
  return twin.has_value();
}

Attempt read_attempt(Database& db, std::int64_t id) {
  Rows rows = db.query(R"sql(
      SELECT job_id, cluster, name, user, account, partition, r.start_ms, r.end_ms, settled, i.gpus,
        deferred_ms,
        coalesce(i.alias, r.alias) AS alias, coalesce(nullif(i.state, ''), r.state) AS state,
        end_confirmed OR coalesce(i.state != '', 0) AS end_confirmed,
        coalesce(nullif(i.node_list, ''), r.node_list) AS node_list
      FROM runs r LEFT JOIN imports i ON i.run = r.id WHERE id = ?)sql",
                       id);
  // Another attempt has absorbed it.
  if (!rows.next()) return {};
  Attempt attempt{.id = id,
                  .job_id = rows.text("job_id"),
                  .alias = rows.maybe_text("alias"),
                  .cluster = rows.text("cluster"),
                  .name = rows.text("name"),
                  .owner = owner_in(rows),
                  .state = parse_job_state(rows.text("state")),
                  .end_confirmed = rows.flag("end_confirmed"),
                  .node_list = rows.text("node_list"),
                  .settled = rows.flag("settled")};
  if (rows.integer("start_ms") > 0) attempt.period = period_in(rows);
  if (!rows.is_null("gpus")) attempt.imported_gpus = rows.real("gpus");
  if (!rows.is_null("deferred_ms")) attempt.deferred = from_ms(rows.integer("deferred_ms"));
  for (Rows stays = db.query(STAY_QUERY " WHERE run = ?", id); stays.next();)
    attempt.stays.push_back(stay_in(stays));
  return attempt;
}

JobStay read_stay(Database& db, std::int64_t id) {
  Rows rows = db.query(STAY_QUERY " WHERE s.id = ?", id);
  if (!rows.next()) throw std::runtime_error("usage of no job");
  JobStay stay = stay_in(rows).stay;
  stay.node_list = rows.text("node_list");
  return stay;
}

bool apply_update(Database& db, const AttemptUpdate& update) {
  db.execute(R"sql(
      UPDATE runs SET alias = coalesce(:alias, alias), name = coalesce(:name, name),
        state = coalesce(:state, state), end_ms = max(end_ms, coalesce(:end, 0)),
        end_confirmed = end_confirmed OR :end IS NOT NULL, settled = settled OR :settled,
        incomplete = incomplete AND NOT :complete
      WHERE id = :id)sql",
             {{":id", update.attempt},
              {":alias", update.alias},
              {":name", update.name},
              {":state", update.state ? std::optional(update.state->text) : std::nullopt},
              {":end", maybe_ms(update.confirmed_end)},
              {":settled", update.settled},
              {":complete", update.complete}});
  if (update.deferred) store_deferral(db, update.attempt, *update.deferred);
  for (const std::int64_t stay : update.lost_stays)
    db.execute("UPDATE stays SET lost = 1 WHERE id = ? AND NOT finished", stay);
  if (update.settled)
    db.execute("UPDATE stays SET lost = 1 WHERE run = ? AND NOT finished", update.attempt);
  return update.settled || update.confirmed_end || !update.lost_stays.empty();
}

}  // namespace joulepod
