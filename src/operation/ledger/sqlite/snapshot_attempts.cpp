#include "operation/ledger/sqlite/attempts.hpp"
#include "operation/ledger/sqlite/imports.hpp"
#include "operation/ledger/sqlite/snapshot.hpp"

namespace joulepod {
namespace {

#define ATTEMPT_FILTER                                                  \
  " coalesce(end_ms >= :from, 1) AND start_ms < coalesce(:to, 1 << 62)" \
  " AND coalesce(user = :user, 1) AND coalesce(account = :account, 1)"  \
  " AND coalesce(partition = :partition, 1) ORDER BY start_ms DESC, id DESC"

/// The id itself, or the id followed by '_' or '+'. Ranges can use an index, and '`' and ',' are
/// the next characters after those two.
#define HAS_ID(COLUMN)                                                                           \
  "(" COLUMN " = value OR (" COLUMN " > value || '_' AND " COLUMN " < value || '`') OR (" COLUMN \
  " > value || '+' AND " COLUMN " < value || ','))"

/// It names :ids only so that both queries take the same values.
constexpr const char* all_attempts_query =
    "SELECT id, start_ms, end_ms FROM runs WHERE :ids IS NOT NULL AND" ATTEMPT_FILTER;
// clang-format off
constexpr const char* named_attempts_query =
    "SELECT id, start_ms, end_ms FROM runs WHERE id IN ("
    " SELECT r.id FROM json_each(:ids) CROSS JOIN runs r WHERE " HAS_ID("job_id")
    " UNION SELECT r.id FROM json_each(:ids) CROSS JOIN runs r WHERE " HAS_ID("alias")
    " UNION SELECT run FROM json_each(:ids) CROSS JOIN imports WHERE " HAS_ID("alias")
    ") AND" ATTEMPT_FILTER;
// clang-format on

/// The latest first. A backlog is worked off in turns.
constexpr int most_incomplete_attempts = 20'000;

/// Within one day, as in a roll-up.
bool can_join(const UsageGroup& group, const UsageGroup& row) {
  return group.metered && row.metered &&
         group.segments.front().start_ms / day_ms == row.segments.front().start_ms / day_ms;
}

}  // namespace

bool SqliteSnapshot::has_usage_like(std::int64_t attempt, const UsageFilter& filter,
                                    const std::optional<std::set<std::int64_t>>& nodes) {
  bool has_profile = !filter.profile;
  bool has_node = !nodes;
  if (has_profile && has_node) return true;
  for (const UsageGroup& usage : usage_of(attempt)) {
    has_profile = has_profile || known_labels().at(usage.label).kind.profile == filter.profile;
    has_node = has_node || nodes->contains(usage.node);
  }
  return has_profile && has_node;
}

std::vector<ListedAttempt> SqliteSnapshot::find_attempts(const JobQuery& query) {
  const UsageFilter& filter = query.filter;

  const auto nodes = filter.nodes ? std::optional(nodes_named(*filter.nodes)) : std::nullopt;
  std::vector<ListedAttempt> attempts;
  std::int64_t matches = 0;
  for (Rows rows = db_.query(query.ids.empty() ? all_attempts_query : named_attempts_query,
                             {{":from", maybe_ms(filter.from)},
                              {":to", maybe_ms(filter.to)},
                              {":user", filter.user},
                              {":account", filter.account},
                              {":partition", filter.partition},
                              {":ids", compact(to_record(query.ids))}});
       std::ssize(attempts) < query.limit && rows.next();) {
    // A filter that few jobs pass can take long. The caller checks `abandoned` again.
    if ((nodes || filter.profile) && query.abandoned && query.abandoned()) break;
    if (!has_usage_like(rows.integer("id"), filter, nodes)) continue;
    ++matches;
    if (matches <= query.offset) continue;
    attempts.push_back({.id = rows.integer("id"), .period = period_in(rows)});
  }
  return attempts;
}

Attempt SqliteSnapshot::attempt(std::int64_t id) { return read_attempt(db_, id); }

std::string SqliteSnapshot::job_id_of(std::int64_t attempt) {
  Rows rows = db_.query("SELECT job_id FROM runs WHERE id = ?", attempt);
  return rows.next() ? rows.text("job_id") : "";
}

std::string SqliteSnapshot::cluster_of(std::int64_t attempt) {
  Rows rows = db_.query("SELECT cluster FROM runs WHERE id = ?", attempt);
  return rows.next() ? rows.text("cluster") : "";
}

std::vector<UsageGroup> SqliteSnapshot::usage_of(std::int64_t attempt) {
  // A roll-up's group may hold both pruned rows and rows that are left, so once any row is pruned,
  // all of the attempt's metered usage is read from the roll-ups.
  const bool is_pruned =
      db_.integer("SELECT 1 FROM pruned_runs WHERE run = ?", attempt).has_value();
  std::vector<UsageGroup> all;
  // A wide, long job has millions of rows, so those that follow one another on a node are joined.
  std::map<std::tuple<std::int64_t, std::int64_t, bool>, std::size_t> latest;
  UsageGroup usage;
  for (Rows rows = db_.query("SELECT * FROM usage WHERE run = ? AND removed IS NULL", attempt);
       rows.next();) {
    read_usage_row(rows, usage);
    if (is_pruned && usage.metered && is_reported(known_labels().at(usage.label).kind)) continue;
    const auto [entry, is_first] = latest.try_emplace(
        {usage.node, usage.label, usage.amounts.throttled_ms.has_value()}, all.size());
    if (!is_first && can_join(all[entry->second], usage)) {
      all[entry->second].append(usage);
    } else {
      entry->second = all.size();
      all.push_back(usage);
    }
  }
  if (!is_pruned) return all;
  for (const std::int64_t id : tables_.rollups_of(attempt)) {
    for (UsageGroup& group : read_rollup(db_, id)) {
      if (group.metered && group.attempt == attempt) all.push_back(std::move(group));
    }
  }
  return all;
}

std::vector<Attempt> SqliteSnapshot::incomplete_attempts() {
  std::vector<Attempt> attempts;
  for (Rows rows = db_.query("SELECT id FROM runs WHERE incomplete ORDER BY id DESC LIMIT ?",
                             most_incomplete_attempts);
       rows.next();) {
    attempts.push_back(read_attempt(db_, rows.integer("id")));
  }
  return attempts;
}

std::int64_t SqliteSnapshot::undated_jobs(const UsageFilter& filter) {
  return db_
      .integer(
          "SELECT count(*) FROM runs WHERE start_ms = 0 AND coalesce(user = ?, 1)"
          " AND coalesce(account = ?, 1) AND coalesce(partition = ?, 1)",
          filter.user, filter.account, filter.partition)
      .value();
}

std::unordered_map<std::int64_t, JobState> SqliteSnapshot::unsuccessful_attempts(Period period) {
  std::unordered_map<std::int64_t, JobState> states;
  for (Rows rows = db_.query(R"sql(
           SELECT r.id, coalesce(nullif(i.state, ''), r.state) AS final_state
           FROM runs r LEFT JOIN imports i ON i.run = r.id
           WHERE r.end_ms >= ? AND r.start_ms < ? AND final_state NOT IN ('', 'COMPLETED'))sql",
                             to_ms(period.begin), to_ms(period.end));
       rows.next();) {
    states[rows.integer("id")] = parse_job_state(rows.text("final_state")).value;
  }
  return states;
}

void SqliteSnapshot::for_each_past_job(const std::function<void(const PastJob&)>& visit) {
  Rows rows = db_.query(R"sql(
      SELECT r.id, r.job_id, coalesce(i.dated, 1) AS dated, i.time_limit_ms,
        coalesce(i.submit_ms, r.start_ms) AS submit_ms, r.end_ms - r.start_ms AS duration_ms,
        coalesce(nullif(i.gpus, 0), s.gpus, 0) AS gpus
      FROM runs r LEFT JOIN imports i ON i.run = r.id LEFT JOIN (
        SELECT run, sum(gpus) AS gpus
        FROM (SELECT run, max(gpus) AS gpus FROM stays GROUP BY run, node) GROUP BY run
      ) s ON s.run = r.id
      ORDER BY r.id)sql");
  while (rows.next()) {
    PastJob job{.attempt = rows.integer("id"),
                .job_id = rows.text("job_id"),
                .duration = from_ms(rows.integer("duration_ms")),
                .gpus = rows.real("gpus")};
    if (rows.flag("dated")) job.submit = instant_at_ms(rows.integer("submit_ms"));
    if (const auto ms = rows.maybe_integer("time_limit_ms")) job.time_limit = from_ms(*ms);
    visit(job);
  }
}

std::vector<GpuHost> SqliteSnapshot::gpu_hosts() { return stored_gpu_hosts(tables_); }

std::set<std::string> SqliteSnapshot::cluster_nodes() { return cluster_node_names(tables_); }

void SqliteSnapshot::for_each_followed_attempt(const std::function<void(const Attempt&)>& visit) {
  for (Rows rows = db_.query("SELECT id FROM runs WHERE end_confirmed OR has_unseen"); rows.next();)
    visit(read_attempt(db_, rows.integer("id")));
}

void SqliteSnapshot::for_each_import(const std::function<void(const ImportedJob&)>& job,
                                     const std::function<void(const Reading&)>& reading) {
  for (Rows rows = db_.query(IMPORTED_JOB_QUERY); rows.next();) job(imported_job_in(rows));
  for (Rows rows = db_.query(READING_QUERY); rows.next();) reading(reading_in(rows));
}

}  // namespace joulepod
