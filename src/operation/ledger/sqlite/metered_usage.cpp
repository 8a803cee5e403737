#include "operation/ledger/sqlite/metered_usage.hpp"

#include "operation/ledger/node_names.hpp"
#include "operation/ledger/sqlite/attempts.hpp"
#include "operation/ledger/sqlite/new_rows.hpp"
#include "operation/ledger/sqlite/savings.hpp"

namespace joulepod {
namespace {

struct StoredStay {
  std::int64_t id = 0;
  std::int64_t attempt = 0;
  const JobStay* stay = nullptr;
  /// The ledger lacked it, or had an older state of it.
  bool changed = false;
};

/// With only what never changes, so that `advance_stay` takes any state of it as newer.
std::int64_t insert_empty_stay(Database& db, std::int64_t attempt, std::int64_t node,
                               const JobStay& stay) {
  return db.insert_row("stays", {{"run", attempt},
                                 {"node", node},
                                 {"start_ms", to_ms(stay.start)},
                                 {"end_ms", -1},
                                 {"finished", false},
                                 {"end_estimated", false},
                                 {"gpus", 0},
                                 {"notes", "[]"},
                                 {"estimate", compact(to_record(stay.estimate))},
                                 {"known_as", stay.node},
                                 {"gpu_w", stay.usual_gpu_power / units::W},
                                 {"host_w", stay.usual_host_power / units::W}});
}

/// False if the ledger has that state of it or a newer one, since batches may come out of order.
bool advance_stay(Database& db, std::int64_t id, const JobStay& stay) {
  const int changes = db.execute(R"sql(
      UPDATE stays SET end_ms = :end, finished = :finished, end_estimated = :end_estimated,
        notes = :notes, gpus = max(gpus, :gpus), lost = 0, gpu_use = iif(:use = '[]', gpu_use, :use)
      WHERE id = :id AND (:finished, :end, :gpus) > (finished, end_ms, gpus))sql",
                                 {{":id", id},
                                  {":end", to_ms(stay.end)},
                                  {":finished", stay.finished},
                                  {":end_estimated", stay.end_estimated},
                                  {":notes", compact(to_record(stay.notes))},
                                  {":use", compact(to_record(stay.gpu_use))},
                                  {":gpus", stay.gpus}});
  // Progress only grows, and a job's last count may come with an end that is known already.
  if (stay.progress != JobProgress{}) {
    db.execute(R"sql(
        UPDATE stays SET steps = coalesce(max(steps, :steps), steps, :steps),
          tokens = coalesce(max(tokens, :tokens), tokens, :tokens)
        WHERE id = :id)sql",
               {{":id", id}, {":steps", stay.progress.steps}, {":tokens", stay.progress.tokens}});
  }
  return changes > 0;
}

StoredStay merge_stay(LedgerTables& ledger, std::int64_t node, const JobStay& stay) {
  Database& db = ledger.db;
  const AttemptRecord record{.cluster = stay.cluster,
                             .job_id = stay.job_id,
                             .name = stay.name,
                             .owner = stay.owner,
                             .period = Period{stay.start, stay.end},
                             .restart_count = stay.attempt,
                             .node = node,
                             .alias = stay.alias,
                             .node_list = stay.node_list};
  StoredStay stored{.stay = &stay};
  // The node may have been renamed since the stay began.
  if (Rows known = db.query(R"sql(
          SELECT s.id, s.run FROM runs r JOIN stays s ON s.run = r.id
          WHERE job_id = :job_id AND s.start_ms = :start AND (cluster = :cluster OR '' IN (cluster, :cluster))
            AND (node = :node OR (known_as = :known_as AND :known_as != '')))sql",
                            {{":job_id", stay.job_id},
                             {":start", to_ms(stay.start)},
                             {":cluster", stay.cluster},
                             {":node", node},
                             {":known_as", stay.node}});
      known.next()) {
    stored.id = known.integer("id");
    stored.attempt = known.integer("run");
  } else {
    stored.attempt = attempt_of(ledger, record).id;
    stored.id = insert_empty_stay(db, stored.attempt, node, stay);
    if (is_elastic(stay.attempt))
      db.execute("UPDATE runs SET end_confirmed = 0, settled = 0 WHERE id = ?", stored.attempt);
    ledger.note_cluster(node, stay.cluster);
    if (stay.estimate && stay.estimate->earliest_start)
      store_deferral(db, stored.attempt,
                     std::min(stay.estimate->start, stay.start) - *stay.estimate->earliest_start);
  }
  stored.changed = advance_stay(db, stored.id, stay);
  if (stored.changed) {
    store_saving(db, stored.id, stay);
    db.execute("UPDATE runs SET incomplete = 1, settled = settled AND ? WHERE id = ?",
               stay.finished, stored.attempt);
  }
  extend_attempt(ledger, stored.attempt, record);
  return stored;
}

/// Lets imports, which have Slurm's names, find a node that its agent calls otherwise.
void learn_names(Database& db, std::int64_t node, const UsageBatch& batch,
                 const std::set<std::string>& names, Derivation& derivation) {
  db.execute("DELETE FROM node_aliases WHERE name = ?", batch.node);
  for (const std::string& name : names) {
    if (name.empty() || name == batch.node ||
        db.integer("SELECT node FROM node_aliases WHERE name = ?", name) == node) {
      continue;
    }
    db.execute("INSERT OR REPLACE INTO node_aliases (name, node) VALUES (?, ?)", name, node);
    // If a node of that name has metered usage, it may be the machine that this is a clone of.
    const auto imported_as = db.integer(
        "SELECT id FROM nodes WHERE name = ? AND id NOT IN (SELECT node FROM metered)", name);
    if (imported_as) derivation.note_same_node(*imported_as, node);
  }
}

std::int64_t digest_in(const Rows& rows) {
  return mix_numbers({rows.integer("stream"), rows.integer("sequence"), rows.integer("start_ms")});
}

bool points_into(Database& db, const UsageCursor& cursor) {
  Rows rows = db.query("SELECT * FROM usage WHERE id = ? AND (SELECT identity FROM ledger) = ?",
                       cursor.row, cursor.ledger);
  return rows.next() && (!cursor.digest || cursor.digest == digest_in(rows));
}

}  // namespace

void find_lost_stays(LedgerTables& ledger, std::int64_t node, std::optional<std::int64_t> stream,
                     Derivation& derivation) {
  for (Rows rows = ledger.db.query(R"sql(
           UPDATE stays SET lost = 1 WHERE node = :node AND NOT finished AND NOT lost AND end_ms < (
             SELECT min(start_ms) AS began FROM metered
             WHERE node = :node AND coalesce(stream = :stream, 1)
             GROUP BY stream ORDER BY began DESC)
           RETURNING run)sql",
                                   {{":node", node}, {":stream", stream}});
       rows.next();) {
    derivation.note_changed_attempt(rows.integer("run"));
  }
}

MergedUsage merge_usage(LedgerTables& ledger, const UsageBatch& batch, Derivation& derivation) {
  const std::int64_t node = ledger.node_id(batch.node);
  std::map<std::string, StoredStay> stays;
  for (const JobStay& stay : batch.stays) {
    StoredStay& stored = stays[stay.key()];
    const bool had_changed = stored.changed;
    stored = merge_stay(ledger, node, stay);
    stored.changed = stored.changed || had_changed;
  }
  MergedUsage merged;
  for (auto& [key, stay] : stays) {
    // A later stay may have shown two attempts to be one.
    stay.attempt = ledger.db.integer("SELECT run FROM stays WHERE id = ?", stay.id).value();
    merged.attempts.insert(stay.attempt);
    if (stay.changed) derivation.note_changed_attempt(stay.attempt);
  }

  NewRows new_rows(ledger.db, node);
  std::vector<Period> periods;
  std::set<std::string> names;
  for (const UsageRow& sent : batch.rows) {
    const std::optional<UsageRow> row = new_rows.new_part_of(sent);
    if (!row) continue;
    StoredUsage stored{.start_ms = to_ms(row->period.begin),
                       .end_ms = to_ms(row->period.end),
                       .node = node,
                       .amounts = row->amounts};
    LedgerTables::Origin origin{.stream = row->stream, .sequence = row->sequence};
    Label label{.kind = row->kind};
    if (const auto found = stays.find(row->stay); found != stays.end()) {
      stored.attempt = found->second.attempt;
      origin.stay = found->second.id;
      label.owner = found->second.stay->owner;
      const JobStay& stay = *found->second.stay;
      // The plain name of a node that is stored with its cluster's belongs to another cluster.
      const bool is_prefixed = without_cluster(stay.cluster, batch.node) != batch.node;
      const std::string name = without_cluster(stay.cluster, stay.node);
      names.insert(is_prefixed ? with_cluster(stay.cluster, name) : name);
      // Kubernetes' name for a node may have a domain, which imports drop.
      if (is_elastic(stay.attempt) && !is_prefixed && !name.empty() && is_letter(name.front()))
        names.insert(name.substr(0, name.find('.')));
    }
    stored.label = ledger.label_id(label);
    ledger.add_row(stored, origin);
    ++merged.new_rows;
    periods.push_back(row->period);
  }
  if (merged.new_rows == 0) return merged;

  ledger.roll_up_new_rows();
  learn_names(ledger.db, node, batch, names, derivation);
  find_lost_stays(ledger, node, batch.rows.back().stream, derivation);
  for (const Period& span : join_periods(std::move(periods), units::h))
    derivation.note_metered(node, span);
  return merged;
}

UsagePage read_usage_page(LedgerTables& ledger, const UsageCursor& cursor, int most,
                          bool with_merged_nodes) {
  Database& db = ledger.db;
  const UsageCursor start{.ledger = db.integer("SELECT identity FROM ledger").value()};
  UsagePage page{.after = points_into(db, cursor) ? cursor : start};
  page.last = page.after;
  std::map<std::int64_t, UsageBatch> batches;
  std::map<std::pair<std::int64_t, std::int64_t>, std::string> stay_keys;
  std::vector<Label> labels;
  Rows rows =
      db.query(R"sql(
      SELECT * FROM usage WHERE id > :after AND +stream IS NOT NULL
        AND (:with_merged OR +node NOT IN (SELECT id FROM nodes WHERE merged))
      ORDER BY id LIMIT :most)sql",
               {{":after", page.after.row}, {":with_merged", with_merged_nodes}, {":most", most}});
  while (rows.next()) {
    if (labels.empty()) labels = ledger.labels();
    const StoredUsage stored = stored_usage_in(rows);
    UsageBatch& batch = batches[stored.node];
    UsageRow row{.kind = labels.at(stored.label).kind,
                 .period = {instant_at_ms(stored.start_ms), instant_at_ms(stored.end_ms)},
                 .amounts = stored.amounts,
                 .stream = rows.integer("stream"),
                 .sequence = rows.integer("sequence")};
    if (const auto stay = rows.maybe_integer("stay")) {
      const auto [entry, is_first] = stay_keys.try_emplace({stored.node, *stay});
      if (is_first) {
        batch.stays.push_back(read_stay(db, *stay));
        entry->second = batch.stays.back().key();
      }
      row.stay = entry->second;
    }
    batch.rows.push_back(std::move(row));
    page.last.row = rows.integer("id");
    page.last.digest = digest_in(rows);
  }
  if (batches.empty()) return page;
  const std::vector<std::string> nodes = ledger.node_names();
  for (auto& [node, batch] : batches) {
    batch.node = nodes.at(node);
    page.batches.push_back(std::move(batch));
  }
  return page;
}

}  // namespace joulepod
