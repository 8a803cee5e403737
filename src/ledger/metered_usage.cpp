#include "ledger/metered_usage.hpp"

#include "core/limits.hpp"
#include "ledger/derived_usage.hpp"
#include "ledger/runs.hpp"

namespace joulepod {
namespace {

struct StoredStay {
  std::int64_t id = 0;
  std::int64_t run = 0;
  JobOwner owner;
};

StoredStay merge_stay(Ledger& ledger, std::int64_t node, const JobStay& stay) {
  Database& db = ledger.db;
  const Sighting sighting{
      stay.cluster, stay.job_id, stay.name, stay.owner, Period{stay.start, stay.end},
      stay.attempt, node};
  const auto known = db.integer(
      "SELECT r.id FROM runs r JOIN stays s ON s.run = r.id WHERE job_id = ? AND node = ? AND "
      "s.start_ms = ?",
      stay.job_id, node, to_ms(stay.start));
  const std::int64_t run = known ? *known : run_of(ledger, sighting).id;
  // Older news of a stay may come after newer.
  db.execute(R"sql(
      INSERT INTO stays VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (run, node, start_ms) DO UPDATE
      SET (end_ms, finished, end_estimated, notes) = (excluded.end_ms, excluded.finished, excluded.end_estimated, excluded.notes)
      WHERE (excluded.finished, excluded.end_ms) > (finished, end_ms))sql",
             run, node, to_ms(stay.start), to_ms(stay.end), stay.finished, stay.end_estimated,
             stay.gpus, compact(to_record(stay.notes)), compact(to_record(stay.estimate)));
  extend_run(ledger, run, sighting);
  return {db.integer("SELECT id FROM stays WHERE run = ? AND node = ? AND start_ms = ?", run, node,
                     to_ms(stay.start))
              .value(),
          run, stay.owner};
}

JobStay stay_with_id(Database& db, std::int64_t id) {
  Rows rows = db.query(R"sql(
      SELECT cluster, job_id, attempt, name, user, account, partition, s.start_ms, s.end_ms, finished, end_estimated, gpus, notes, estimate
      FROM stays s JOIN runs r ON r.id = s.run WHERE s.id = ?)sql",
                       id);
  if (!rows.next()) throw std::runtime_error("usage of no job");
  return {rows.text(0),
          rows.text(1),
          rows.text(2),
          rows.text(3),
          {rows.text(4), rows.text(5), rows.text(6)},
          instant_at_ms(rows.integer(7)),
          instant_at_ms(rows.integer(8)),
          rows.integer(9) != 0,
          rows.integer(10) != 0,
          rows.real(11),
          parse_record<std::vector<std::string>>("notes", rows.text(12)).value(),
          parse_record<std::optional<JobEstimate>>("estimate", rows.text(13)).value()};
}

}  // namespace

Result<void> check_usage(const UsageBatch& batch) {
  constexpr std::int64_t most = std::int64_t{1} << 53;
  std::set<std::string> keys;
  for (const JobStay& stay : batch.stays) keys.insert(stay.key());
  for (const UsageRow& row : batch.rows) {
    const Amounts& amounts = row.amounts;
    const auto [least, greatest] =
        std::minmax({amounts.gpu_ms, amounts.gpu_mj, amounts.host_mj, amounts.host_measured_mj,
                     amounts.throttled_ms.value_or(0), row.stream, row.sequence});
    const bool needs_stay = row.kind.use == Use::job || row.kind.use == Use::nested;
    if (least < 0 || greatest > most || row.period.end < row.period.begin ||
        (needs_stay && !keys.contains(row.stay))) {
      return bad_input("row {} of {} is not one that a meter writes", row.sequence,
                       quote(batch.node));
    }
  }
  return {};
}

std::size_t merge_usage(Ledger& ledger, const UsageBatch& batch) {
  const std::int64_t node = ledger.node_id(batch.node);
  std::map<std::string, StoredStay> stays;
  for (const JobStay& stay : batch.stays) stays[stay.key()] = merge_stay(ledger, node, stay);
  std::size_t added = 0;
  Period metered{instant_at_ms(INT64_MAX / 2), {}};
  for (const UsageRow& row : batch.rows) {
    const auto found = stays.find(row.stay);
    const StoredStay* stay = found == stays.end() ? nullptr : &found->second;
    StoredUsage stored{to_ms(row.period.begin),
                       std::max(to_ms(row.period.end), to_ms(row.period.begin) + 1),
                       ledger.label_id({row.kind, stay == nullptr ? JobOwner{} : stay->owner}),
                       node,
                       {},
                       row.amounts};
    Ledger::Origin origin{{}, row.stream, row.sequence};
    if (stay != nullptr) std::tie(stored.run, origin.stay) = std::pair{stay->run, stay->id};
    if (!ledger.add_row(stored, origin)) continue;
    ++added;
    metered = {std::min(metered.begin, row.period.begin), std::max(metered.end, row.period.end)};
  }
  if (added == 0) return 0;

  // What was estimated or imported for the same time now gives way. These rows may carry on a
  // stream, and then the time since its last row counts as metered too.
  if (Rows known =
          ledger.db.query("SELECT metered_from_ms, metered_to_ms FROM nodes WHERE id = ?", node);
      known.next() && !known.is_null(0)) {
    metered = {std::min(metered.begin, instant_at_ms(known.integer(1))),
               std::max(metered.end, instant_at_ms(known.integer(0)))};
  }
  ledger.db.execute(R"sql(
      UPDATE nodes SET metered_from_ms = min(coalesce(metered_from_ms, ?2), ?2),
                       metered_to_ms = max(coalesce(metered_to_ms, ?3), ?3) WHERE id = ?1)sql",
                    node, to_ms(metered.begin), to_ms(metered.end));
  Derivation derivation(ledger);
  for (const auto& [key, stay] : stays) derivation.note_stay(stay.run, node);
  derivation.note_metered(node, metered);
  derivation.finish();
  return added;
}

Result<std::size_t> add_usage(Ledger& ledger, std::span<const UsageBatch> batches) {
  std::size_t added = 0;
  TRY(ledger.write([&]() -> Result<void> {
    for (const UsageBatch& batch : batches) {
      TRY(check_usage(batch));
      added += merge_usage(ledger, batch);
    }
    return {};
  }));
  return added;
}

Result<UsagePage> usage_after(Ledger& ledger, std::int64_t row, int most) {
  UsagePage page{.last_row = row};
  TRY(ledger.read([&]() -> Result<void> {
    page.ledger = ledger.db.integer("SELECT identity FROM ledger").value();
    const std::vector<Label> labels = ledger.labels();
    const std::vector<std::string> nodes = ledger.node_names();
    std::map<std::int64_t, UsageBatch> batches;
    std::map<std::int64_t, std::string> keys;
    Rows rows = ledger.db.query("SELECT " USAGE_COLUMNS
                                ", id, stay, stream, sequence FROM usage u"
                                " WHERE id > ? AND +stream IS NOT NULL ORDER BY id LIMIT ?",
                                row, most);
    while (rows.next()) {
      const StoredUsage stored = stored_usage_in(rows);
      UsageBatch& batch = batches[stored.node];
      batch.node = nodes.at(stored.node);
      page.last_row = rows.integer(usage_column_count);
      const std::int64_t stay = rows.integer(usage_column_count + 1);
      if (stay != 0 && !keys.contains(stay))
        keys[stay] = batch.stays.emplace_back(stay_with_id(ledger.db, stay)).key();
      batch.rows.push_back({labels.at(stored.label).kind,
                            stay == 0 ? "" : keys[stay],
                            {instant_at_ms(stored.start_ms), instant_at_ms(stored.end_ms)},
                            stored.amounts,
                            rows.integer(usage_column_count + 2),
                            rows.integer(usage_column_count + 3)});
    }
    for (auto& [node, batch] : batches) page.batches.push_back(std::move(batch));
    return {};
  }));
  return page;
}

}  // namespace joulepod
