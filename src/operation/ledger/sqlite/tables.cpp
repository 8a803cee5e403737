#include "operation/ledger/sqlite/tables.hpp"

#include "operation/ledger/sqlite/metered_spans.hpp"

namespace joulepod {
namespace {

/// Their roll-ups take some tens of megabytes while they are edited.
constexpr int rows_rolled_up_at_once = 200'000;

#define KIND_COLUMNS "use, profile, gpu_model, gpu_method, host_method, simulated"
UsageKind kind_in(const Rows& rows) {
  return {.use = parse_named(use_names, rows.text(0), "").value(),
          .profile = rows.text(1),
          .gpu_model = rows.text(2),
          .gpu_method = parse_named(method_names, rows.text(3), "").value(),
          .host_method = parse_named(method_names, rows.text(4), "").value(),
          .simulated = rows.integer(5) != 0};
}

}  // namespace

StoredUsage stored_usage_in(const Rows& rows) {
  return {
      rows.integer(0),
      rows.integer(1),
      rows.integer(2),
      rows.integer(3),
      rows.maybe_integer(4),
      {rows.integer(5), rows.integer(6), rows.integer(7), rows.integer(8), rows.maybe_integer(9)}};
}

void read_usage_row(const Rows& rows, UsageGroup& row) {
  const StoredUsage stored = stored_usage_in(rows);
  row.label = stored.label;
  row.node = stored.node;
  row.run = stored.run;
  row.epochs = {.added = rows.integer(usage_column::added),
                .removed = rows.maybe_integer(usage_column::removed)};
  row.metered = !rows.is_null(usage_column::stream);
  row.amounts = stored.amounts;
  row.segments.assign({{.start_ms = stored.start_ms,
                        .end_ms = stored.end_ms,
                        .it_mj = stored.amounts.gpu_mj + stored.amounts.host_mj}});
}

Result<void> LedgerTables::write(const std::function<Result<void>()>& work) {
  // Ids that were remembered may have been rolled back, or replaced by a restore.
  nodes_.clear();
  labels_.clear();
  kinds_.clear();
  rollups_.discard();
  has_new_rows_ = false;
  longest_row_ms_ = 0;
  return db.write([&]() -> Result<void> {
    epoch_ = db.integer("SELECT epoch FROM ledger").value();
    rolled_up_to_ = db.integer("SELECT rolled_up_to FROM ledger").value();
    last_row_ = std::max(rolled_up_to_, db.integer("SELECT max(id) FROM usage").value_or(0));
    TRY(work());
    roll_up_new_rows();
    rollups_.flush();
    return {};
  });
}

std::int64_t LedgerTables::node_known_as(const std::string& name) {
  const auto node = db.integer("SELECT node FROM node_aliases WHERE name = ?", name);
  return node ? *node : node_id(name);
}

std::int64_t LedgerTables::node_id(const std::string& name) {
  std::int64_t& id = nodes_[name];
  if (id == 0) id = db.integer("SELECT id FROM nodes WHERE name = ?", name).value_or(0);
  if (id == 0) id = db.insert("INSERT INTO nodes (name) VALUES (?)", name);
  return id;
}

std::int64_t LedgerTables::label_id(const Label& label) {
  std::int64_t& id = labels_[label];
  if (id != 0) return id;
  const auto with = [&](const char* sql) {
    const UsageKind& kind = label.kind;
    return db.integer(sql, label.owner.user, label.owner.account, label.owner.partition,
                      kind.profile, name_in(use_names, kind.use), kind.gpu_model,
                      name_in(method_names, kind.gpu_method),
                      name_in(method_names, kind.host_method), kind.simulated);
  };
#define LABEL_COLUMNS \
  "(user, account, partition, profile, use, gpu_model, gpu_method, host_method, simulated)"
  id = with("SELECT id FROM labels WHERE " LABEL_COLUMNS " = (?, ?, ?, ?, ?, ?, ?, ?, ?)")
           .value_or(0);
  if (id == 0)
    id =
        with("INSERT INTO labels " LABEL_COLUMNS " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id")
            .value();
#undef LABEL_COLUMNS
  return id;
}

std::vector<std::string> LedgerTables::node_names() {
  std::vector<std::string> names(db.integer("SELECT count(*) FROM nodes").value() + 1);
  for (Rows rows = db.query("SELECT id, name FROM nodes"); rows.next();)
    names.at(rows.integer(0)) = rows.text(1);
  return names;
}

std::vector<Label> LedgerTables::labels() {
  std::vector<Label> labels(db.integer("SELECT count(*) FROM labels").value() + 1);
  for (Rows rows = db.query("SELECT " KIND_COLUMNS ", id, user, account, partition FROM labels");
       rows.next();) {
    labels.at(rows.integer(6)) = {kind_in(rows), {rows.text(7), rows.text(8), rows.text(9)}};
  }
  return labels;
}

const UsageKind& LedgerTables::kind_of(std::int64_t label) {
  if (const auto known = kinds_.find(label); known != kinds_.end()) return known->second;
  Rows rows = db.query("SELECT " KIND_COLUMNS " FROM labels WHERE id = ?", label);
  if (!rows.next()) throw std::runtime_error("usage with no label");
  return kinds_[label] = kind_in(rows);
}

void LedgerTables::add_row(const StoredUsage& row, const Origin& origin) {
  const Amounts& amounts = row.amounts;
  if (row.end_ms - row.start_ms > longest_row_ms_) {
    longest_row_ms_ = row.end_ms - row.start_ms;
    db.execute("UPDATE ledger SET longest_row_ms = ?1 WHERE longest_row_ms < ?1", longest_row_ms_);
  }
  ++last_row_;
  has_new_rows_ = true;
  db.execute("INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, ?, ?, ?)",
             last_row_, row.start_ms, row.end_ms, row.label, row.node, row.run, amounts.gpu_ms,
             amounts.gpu_mj, amounts.host_mj, amounts.host_measured_mj, amounts.throttled_ms,
             epoch_, origin.stay, origin.stream, origin.sequence);
}

void LedgerTables::retire_row(std::int64_t id) {
  UsageGroup row;
  {
    Rows rows = db.query("SELECT " USAGE_COLUMNS " FROM usage u WHERE id = ?", id);
    if (!rows.next()) return;
    read_usage_row(rows, row);
  }
  const auto removed = row.epochs.added == epoch_ ? std::nullopt : std::optional(epoch_);
  if (id <= rolled_up_to_ && is_reported(kind_of(row.label))) rollups_.retire(row, removed);
  if (removed) {
    db.execute("UPDATE usage SET removed = ? WHERE id = ?", epoch_, id);
  } else {
    db.execute("DELETE FROM usage WHERE id = ?", id);
  }
}

std::set<std::int64_t> LedgerTables::rollups_of(std::int64_t run) {
  std::set<std::int64_t> ids;
  for (Rows rows = db.query("SELECT rollup FROM pruned_runs WHERE run = ?", run); rows.next();)
    ids.insert(rows.integer(0));
  UsageGroup row;
  for (Rows rows = db.query("SELECT " USAGE_COLUMNS " FROM usage u WHERE run = ?", run);
       rows.next();) {
    read_usage_row(rows, row);
    const auto [first, last] = days_of(row);
    for (std::int64_t day = first; day <= last; ++day) ids.insert(rollup_id(day, row.node));
  }
  return ids;
}

void LedgerTables::move_usage(std::int64_t from_run, std::int64_t to_run) {
  for (const std::int64_t id : rollups_of(from_run)) rollups_.move_run(id, from_run, to_run);
  db.execute("UPDATE usage SET run = ? WHERE run = ?", to_run, from_run);
  db.execute("UPDATE OR REPLACE pruned_runs SET run = ? WHERE run = ?", to_run, from_run);
}

void LedgerTables::roll_up_new_rows() {
  if (!std::exchange(has_new_rows_, false)) return;
  while (roll_up_some()) {
  }
}

bool LedgerTables::roll_up_some() {
  const std::int64_t before = rolled_up_to_;
  MeteredSpans spans;
  UsageGroup row;
  for (Rows rows =
           db.query("SELECT " USAGE_COLUMNS " FROM usage u WHERE id > ? ORDER BY id LIMIT ?",
                    rolled_up_to_, rows_rolled_up_at_once);
       rows.next();) {
    rolled_up_to_ = rows.integer(usage_column::id);
    read_usage_row(rows, row);
    const UsageKind& kind = kind_of(row.label);
    if (is_reported(kind)) rollups_.add(row);
    if (row.metered && kind.gpu_method != Method::unknown) {
      const Segment& time = row.segments.front();
      spans.add(row.node, rows.integer(usage_column::stream), time.start_ms, time.end_ms);
    }
  }
  if (rolled_up_to_ == before) return false;
  spans.store(db);
  rollups_.flush();
  db.execute("UPDATE ledger SET rolled_up_to = ?", rolled_up_to_);
  return true;
}

}  // namespace joulepod
