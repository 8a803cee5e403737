#include "operation/ledger/sqlite/metered_usage.hpp"

#include "operation/ledger/sqlite/new_rows.hpp"
#include "operation/ledger/sqlite/runs.hpp"

namespace joulepod {
namespace {

struct StoredStay {
  std::int64_t id = 0;
  std::int64_t run = 0;
  const JobStay* stay = nullptr;
  bool is_news = false;
};

StoredStay merge_stay(LedgerTables& ledger, std::int64_t node, const JobStay& stay) {
  Database& db = ledger.db;
  const Sighting sighting{.cluster = stay.cluster,
                          .job_id = stay.job_id,
                          .name = stay.name,
                          .owner = stay.owner,
                          .period = Period{stay.start, stay.end},
                          .attempt = stay.attempt,
                          .node = node,
                          .alias = stay.alias,
                          .node_list = stay.node_list};
  // The node may have been renamed under it.
  std::optional<std::int64_t> id = db.integer(R"sql(
      SELECT s.id FROM runs r JOIN stays s ON s.run = r.id
      WHERE job_id = ?1 AND s.start_ms = ?2 AND (node = ?3 OR (known_as = ?4 AND ?4 != '')))sql",
                                              stay.job_id, to_ms(stay.start), node, stay.node);
  if (!id) {
    id = db.insert(R"sql(
        INSERT INTO stays (run, node, start_ms, end_ms, finished, end_estimated, gpus, notes, estimate, known_as, gpu_w, host_w)
        VALUES (?, ?, ?, -1, 0, 0, 0, '[]', ?, ?, ?, ?))sql",
                   run_of(ledger, sighting).id, node, to_ms(stay.start),
                   compact(to_record(stay.estimate)), stay.node, stay.usual_gpu_power / units::W,
                   stay.usual_host_power / units::W);
  }
  const std::int64_t run = db.integer("SELECT run FROM stays WHERE id = ?", id).value();
  // Older news of a stay may come after newer.
  const bool is_news = db.execute(R"sql(
      UPDATE stays SET end_ms = ?2, finished = ?3, end_estimated = ?4, notes = ?5, gpus = max(gpus, ?6), lost = 0
      WHERE id = ?1 AND (?3, ?2, ?6) > (finished, end_ms, gpus))sql",
                                  id, to_ms(stay.end), stay.finished, stay.end_estimated,
                                  compact(to_record(stay.notes)), stay.gpus) > 0;
  if (is_news) {
    db.execute("UPDATE runs SET incomplete = 1, settled = settled AND ?2 WHERE id = ?1", run,
               stay.finished);
  }
  extend_run(ledger, run, sighting);
  return {.id = *id, .run = run, .stay = &stay, .is_news = is_news};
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
    db.execute("INSERT OR REPLACE INTO node_aliases VALUES (?, ?)", name, node);
    // One with a meter of its own may be another machine, whose image this one has.
    const auto imported_as = db.integer(
        "SELECT id FROM nodes WHERE name = ? AND id NOT IN (SELECT node FROM metered)", name);
    if (imported_as) derivation.note_same_node(*imported_as, node);
  }
}

/// Adds to the last of the spans where it can, since rows mostly come in order.
void add_span(std::vector<Period>& spans, Period period) {
  if (spans.empty() || period.begin > spans.back().end + units::h ||
      period.end < spans.back().begin - units::h) {
    spans.push_back(period);
  }
  spans.back() = {std::min(spans.back().begin, period.begin),
                  std::max(spans.back().end, period.end)};
}

std::int64_t digest_in(const Rows& rows) {
  return mix_numbers({rows.integer(usage_column::stream), rows.integer(usage_column::sequence),
                      stored_usage_in(rows).start_ms});
}

bool points_into(Database& db, const UsageCursor& cursor) {
  Rows rows = db.query("SELECT " USAGE_COLUMNS
                       " FROM usage u WHERE id = ? AND (SELECT identity FROM ledger) = ?",
                       cursor.row, cursor.ledger);
  return rows.next() && (!cursor.digest || cursor.digest == digest_in(rows));
}

}  // namespace

void find_lost_stays(LedgerTables& ledger, std::int64_t node, std::optional<std::int64_t> stream,
                     Derivation& derivation) {
  for (Rows rows = ledger.db.query(R"sql(
           UPDATE stays SET lost = 1 WHERE node = ?1 AND NOT finished AND NOT lost AND end_ms < (
             SELECT min(start_ms) AS began FROM metered WHERE node = ?1 AND coalesce(stream = ?2, 1)
             GROUP BY stream ORDER BY began DESC)
           RETURNING run)sql",
                                   node, stream);
       rows.next();) {
    derivation.note_changed_run(rows.integer(0));
  }
}

MergedUsage merge_usage(LedgerTables& ledger, const UsageBatch& batch, Derivation& derivation) {
  const std::int64_t node = ledger.node_id(batch.node);
  std::map<std::string, StoredStay> stays;
  for (const JobStay& stay : batch.stays) {
    const bool was_news = stays[stay.key()].is_news;
    stays[stay.key()] = merge_stay(ledger, node, stay);
    stays[stay.key()].is_news |= was_news;
  }
  MergedUsage merged;
  for (auto& [key, stay] : stays) {
    // A later stay may have shown two runs to be one.
    stay.run = ledger.db.integer("SELECT run FROM stays WHERE id = ?", stay.id).value();
    merged.runs.insert(stay.run);
    if (stay.is_news) derivation.note_changed_run(stay.run);
  }

  NewRows new_rows(ledger.db, node);
  std::vector<Period> spans;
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
      stored.run = found->second.run;
      origin.stay = found->second.id;
      label.owner = found->second.stay->owner;
      names.insert(found->second.stay->node);
    }
    stored.label = ledger.label_id(label);
    ledger.add_row(stored, origin);
    ++merged.new_rows;
    add_span(spans, row->period);
  }
  if (merged.new_rows == 0) return merged;

  ledger.roll_up_new_rows();
  learn_names(ledger.db, node, batch, names, derivation);
  find_lost_stays(ledger, node, batch.rows.back().stream, derivation);
  for (const Period& span : spans) derivation.note_metered(node, span);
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
  Rows rows = db.query("SELECT " USAGE_COLUMNS R"sql( FROM usage u
      WHERE id > ? AND +stream IS NOT NULL AND (? OR +node NOT IN (SELECT id FROM nodes WHERE merged))
      ORDER BY id LIMIT ?)sql",
                       page.after.row, with_merged_nodes, most);
  while (rows.next()) {
    if (labels.empty()) labels = ledger.labels();
    const StoredUsage stored = stored_usage_in(rows);
    UsageBatch& batch = batches[stored.node];
    UsageRow row{.kind = labels.at(stored.label).kind,
                 .period = {instant_at_ms(stored.start_ms), instant_at_ms(stored.end_ms)},
                 .amounts = stored.amounts,
                 .stream = rows.integer(usage_column::stream),
                 .sequence = rows.integer(usage_column::sequence)};
    if (const auto stay = rows.maybe_integer(usage_column::stay)) {
      const auto [entry, is_first] = stay_keys.try_emplace({stored.node, *stay});
      if (is_first) entry->second = batch.stays.emplace_back(read_stay(db, *stay)).key();
      row.stay = entry->second;
    }
    batch.rows.push_back(std::move(row));
    page.last.row = rows.integer(usage_column::id);
    page.last.digest = digest_in(rows);
  }
  const std::vector<std::string> nodes = ledger.node_names();
  for (auto& [node, batch] : batches) {
    batch.node = nodes.at(node);
    page.batches.push_back(std::move(batch));
  }
  return page;
}

}  // namespace joulepod
