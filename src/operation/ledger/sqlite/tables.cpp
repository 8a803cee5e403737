#include "operation/ledger/sqlite/tables.hpp"

#include "operation/ledger/node_names.hpp"
#include "operation/ledger/sqlite/metered_spans.hpp"

namespace joulepod {
namespace {

/// Their roll-ups take some tens of megabytes while they are edited.
constexpr int rows_rolled_up_at_once = 200'000;

UsageKind kind_in(const Rows& rows) {
  return {.use = parse_named(use_names, rows.text("use"), "").value(),
          .profile = rows.text("profile"),
          .gpu_model = rows.text("gpu_model"),
          .gpu_method = parse_named(method_names, rows.text("gpu_method"), "").value(),
          .host_method = parse_named(method_names, rows.text("host_method"), "").value(),
          .simulated = rows.flag("simulated"),
          .activity = parse_named(activity_names, rows.text("activity"), "").value()};
}

}  // namespace

Period period_in(const Rows& rows) {
  return {instant_at_ms(rows.integer("start_ms")), instant_at_ms(rows.integer("end_ms"))};
}

JobOwner owner_in(const Rows& rows) {
  return {.user = rows.text("user"),
          .account = rows.text("account"),
          .partition = rows.text("partition")};
}

StoredUsage stored_usage_in(const Rows& rows) {
  return {.start_ms = rows.integer("start_ms"),
          .end_ms = rows.integer("end_ms"),
          .label = rows.integer("label"),
          .node = rows.integer("node"),
          .attempt = rows.maybe_integer("run"),
          .amounts = {.gpu_ms = rows.integer("gpu_ms"),
                      .gpu_mj = rows.integer("gpu_mj"),
                      .host_mj = rows.integer("host_mj"),
                      .host_measured_mj = rows.integer("host_measured_mj"),
                      .throttled_ms = rows.maybe_integer("throttled_ms")}};
}

void read_usage_row(const Rows& rows, UsageGroup& row) {
  const StoredUsage stored = stored_usage_in(rows);
  row.label = stored.label;
  row.node = stored.node;
  row.attempt = stored.attempt;
  row.epochs = {.added = rows.integer("added"), .removed = rows.maybe_integer("removed")};
  row.metered = !rows.is_null("stream");
  row.amounts = stored.amounts;
  row.segments.assign({{.start_ms = stored.start_ms,
                        .end_ms = stored.end_ms,
                        .it_mj = stored.amounts.gpu_mj + stored.amounts.host_mj}});
}

Result<void> LedgerTables::write(const std::function<Result<void>()>& work) {
  // Ids that were remembered may have been rolled back, or replaced by a restore.
  nodes_.clear();
  names_in_clusters_.clear();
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

std::string LedgerTables::name_in_cluster(const std::string& cluster, const std::string& name) {
  if (!names_a_cluster(cluster) || name == unknown_node) return name;
  const auto [entry, is_new] = names_in_clusters_.try_emplace({cluster, name}, name);
  std::string& stored_as = entry->second;
  if (!is_new) return stored_as;
  // The sum is null for a node that is of no cluster yet.
  const bool is_of_another =
      db.integer("SELECT coalesce(sum(cluster = ?), 1) = 0 FROM node_clusters WHERE node = ?",
                 cluster, node_known_as(name)) == 1;
  if (is_of_another) stored_as = with_cluster(cluster, name);
  note_cluster(node_known_as(stored_as), cluster);
  return stored_as;
}

void LedgerTables::note_cluster(std::int64_t node, const std::string& cluster) {
  if (names_a_cluster(cluster))
    db.execute("INSERT OR IGNORE INTO node_clusters (node, cluster) VALUES (?, ?)", node, cluster);
}

std::int64_t LedgerTables::label_id(const Label& label) {
  std::int64_t& id = labels_[label];
  if (id != 0) return id;
  const UsageKind& kind = label.kind;
  const std::string_view use = name_in(use_names, kind.use);
  const std::string_view gpu_method = name_in(method_names, kind.gpu_method);
  const std::string_view host_method = name_in(method_names, kind.host_method);
  const NamedValues values{{":user", label.owner.user},
                           {":account", label.owner.account},
                           {":partition", label.owner.partition},
                           {":profile", kind.profile},
                           {":use", use},
                           {":gpu_model", kind.gpu_model},
                           {":gpu_method", gpu_method},
                           {":host_method", host_method},
                           {":simulated", kind.simulated},
                           {":activity", name_in(activity_names, kind.activity)}};
#define COLUMNS                                                                              \
  "(user, account, partition, profile, use, gpu_model, gpu_method, host_method, simulated, " \
  "activity)"
#define VALUES                                                                            \
  "(:user, :account, :partition, :profile, :use, :gpu_model, :gpu_method, :host_method, " \
  ":simulated, :activity)"
  id = db.integer("SELECT id FROM labels WHERE " COLUMNS " = " VALUES, values).value_or(0);
  if (id == 0)
    id =
        db.integer("INSERT INTO labels " COLUMNS " VALUES " VALUES " RETURNING id", values).value();
#undef COLUMNS
#undef VALUES
  return id;
}

std::vector<std::string> LedgerTables::node_names() {
  std::vector<std::string> names(db.integer("SELECT count(*) FROM nodes").value() + 1);
  for (Rows rows = db.query("SELECT id, name FROM nodes"); rows.next();)
    names.at(rows.integer("id")) = rows.text("name");
  return names;
}

std::vector<Label> LedgerTables::labels() {
  std::vector<Label> labels(db.integer("SELECT count(*) FROM labels").value() + 1);
  for (Rows rows = db.query("SELECT * FROM labels"); rows.next();)
    labels.at(rows.integer("id")) = {.kind = kind_in(rows), .owner = owner_in(rows)};
  return labels;
}

const UsageKind& LedgerTables::kind_of(std::int64_t label) {
  if (const auto known = kinds_.find(label); known != kinds_.end()) return known->second;
  Rows rows = db.query("SELECT * FROM labels WHERE id = ?", label);
  if (!rows.next()) throw std::runtime_error("usage with no label");
  return kinds_.emplace(label, kind_in(rows)).first->second;
}

void LedgerTables::add_row(const StoredUsage& row, const Origin& origin) {
  const Amounts& amounts = row.amounts;
  if (row.end_ms - row.start_ms > longest_row_ms_) {
    longest_row_ms_ = row.end_ms - row.start_ms;
    db.execute("UPDATE ledger SET longest_row_ms = ?1 WHERE longest_row_ms < ?1", longest_row_ms_);
  }
  ++last_row_;
  has_new_rows_ = true;
  db.insert_row("usage", {{"id", last_row_},
                          {"start_ms", row.start_ms},
                          {"end_ms", row.end_ms},
                          {"label", row.label},
                          {"node", row.node},
                          {"run", row.attempt},
                          {"gpu_ms", amounts.gpu_ms},
                          {"gpu_mj", amounts.gpu_mj},
                          {"host_mj", amounts.host_mj},
                          {"host_measured_mj", amounts.host_measured_mj},
                          {"throttled_ms", amounts.throttled_ms},
                          {"added", epoch_},
                          {"stay", origin.stay},
                          {"stream", origin.stream},
                          {"sequence", origin.sequence}});
}

void LedgerTables::retire_row(std::int64_t id) {
  UsageGroup row;
  {
    Rows rows = db.query("SELECT * FROM usage WHERE id = ?", id);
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

std::set<std::int64_t> LedgerTables::rollups_of(std::int64_t attempt) {
  std::set<std::int64_t> ids;
  for (Rows rows = db.query("SELECT rollup FROM pruned_runs WHERE run = ?", attempt); rows.next();)
    ids.insert(rows.integer("rollup"));
  UsageGroup row;
  for (Rows rows = db.query("SELECT * FROM usage WHERE run = ?", attempt); rows.next();) {
    read_usage_row(rows, row);
    const auto [first, last] = days_of(row);
    for (std::int64_t day = first; day <= last; ++day) ids.insert(rollup_id(day, row.node));
  }
  return ids;
}

void LedgerTables::move_usage(std::int64_t from_attempt, std::int64_t to_attempt) {
  for (const std::int64_t id : rollups_of(from_attempt))
    rollups_.move_attempt(id, from_attempt, to_attempt);
  db.execute("UPDATE usage SET run = ? WHERE run = ?", to_attempt, from_attempt);
  db.execute("UPDATE OR REPLACE pruned_runs SET run = ? WHERE run = ?", to_attempt, from_attempt);
}

void LedgerTables::roll_up_new_rows() {
  if (!has_new_rows_) return;
  has_new_rows_ = false;
  while (roll_up_some()) {
  }
}

bool LedgerTables::roll_up_some() {
  const std::int64_t before = rolled_up_to_;
  MeteredTimes times;
  UsageGroup row;
  for (Rows rows = db.query("SELECT * FROM usage WHERE id > ? ORDER BY id LIMIT ?", rolled_up_to_,
                            rows_rolled_up_at_once);
       rows.next();) {
    rolled_up_to_ = rows.integer("id");
    read_usage_row(rows, row);
    const UsageKind& kind = kind_of(row.label);
    if (is_reported(kind)) rollups_.add(row);
    // Usage with no GPU time is known by its host alone.
    const bool is_of_cpus = row.amounts.gpu_ms == 0 && kind.gpu_method == Method::unknown;
    if (row.metered && (is_of_cpus ? kind.host_method : kind.gpu_method) != Method::unknown)
      times[{row.node, rows.integer("stream")}].push_back(row.segments.front().period());
  }
  if (rolled_up_to_ == before) return false;
  store_metered_spans(db, times);
  rollups_.flush();
  db.execute("UPDATE ledger SET rolled_up_to = ?", rolled_up_to_);
  return true;
}

}  // namespace joulepod
