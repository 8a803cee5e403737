#include "ledger/ledger.hpp"

namespace joulepod {

StoredUsage stored_usage_in(const Rows& rows) {
  return {
      rows.integer(0),
      rows.integer(1),
      rows.integer(2),
      rows.integer(3),
      rows.maybe_integer(4),
      {rows.integer(5), rows.integer(6), rows.integer(7), rows.integer(8), rows.maybe_integer(9)}};
}

Result<Ledger> Ledger::open(const std::string& path, Access access, Duration patience) {
  return Ledger(TRY(Database::open(path, ledger_schema(), access, patience)));
}

Result<void> Ledger::write(const std::function<Result<void>()>& work) {
  // Ids that were remembered may have been rolled back, or replaced by a restore.
  nodes_.clear();
  labels_.clear();
  return db.write([&]() -> Result<void> {
    epoch_ = db.integer("SELECT epoch FROM ledger").value();
    longest_row_ms_ = 0;
    TRY(work());
    db.execute("UPDATE ledger SET longest_row_ms = ?1 WHERE longest_row_ms < ?1", longest_row_ms_);
    return {};
  });
}

std::int64_t Ledger::node_id(const std::string& name) {
  std::int64_t& id = nodes_[name];
  if (id == 0) id = db.integer("SELECT id FROM nodes WHERE name = ?", name).value_or(0);
  if (id == 0) id = db.insert("INSERT INTO nodes (name) VALUES (?)", name);
  return id;
}

std::int64_t Ledger::label_id(const Label& label) {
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

std::vector<std::string> Ledger::node_names() {
  std::vector<std::string> names(db.integer("SELECT count(*) FROM nodes").value() + 1);
  for (Rows rows = db.query("SELECT id, name FROM nodes"); rows.next();)
    names.at(rows.integer(0)) = rows.text(1);
  return names;
}

std::vector<Label> Ledger::labels() {
  std::vector<Label> labels(db.integer("SELECT count(*) FROM labels").value() + 1);
  Rows rows = db.query(
      "SELECT id, use, profile, gpu_model, gpu_method, host_method, simulated, user, account, "
      "partition FROM labels");
  while (rows.next()) {
    const auto method = [&](int column) {
      return parse_named(method_names, rows.text(column), "").value();
    };
    labels.at(rows.integer(0)) = {{parse_named(use_names, rows.text(1), "").value(), rows.text(2),
                                   rows.text(3), method(4), method(5), rows.integer(6) != 0},
                                  {rows.text(7), rows.text(8), rows.text(9)}};
  }
  return labels;
}

bool Ledger::add_row(const StoredUsage& row, const Origin& origin) {
  const Amounts& amounts = row.amounts;
  longest_row_ms_ = std::max(longest_row_ms_, row.end_ms - row.start_ms);
  return db.execute(
             "INSERT OR IGNORE INTO usage VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, ?, "
             "?, ?)",
             row.start_ms, row.end_ms, row.label, row.node, row.run, amounts.gpu_ms, amounts.gpu_mj,
             amounts.host_mj, amounts.host_measured_mj, amounts.throttled_ms, epoch_, origin.stay,
             origin.stream, origin.sequence) > 0;
}

void Ledger::retire_row(std::int64_t id) {
  if (db.execute("DELETE FROM usage WHERE id = ? AND added = ?", id, epoch_) > 0) return;
  db.execute("UPDATE usage SET removed = ? WHERE id = ?", epoch_, id);
}

}  // namespace joulepod
