#include "operation/ledger/sqlite/derived_usage.hpp"

#include "base/formats/host_list.hpp"
#include "operation/ledger/gpu_naming.hpp"
#include "operation/ledger/sqlite/attempts.hpp"
#include "operation/ledger/sqlite/imports.hpp"
#include "operation/ledger/sqlite/metered_spans.hpp"
#include "operation/ledger/unseen.hpp"

namespace joulepod {
namespace {

std::vector<std::string> hosts_of(const ImportedJob& job) {
  std::vector<std::string> names = expand_hosts(job.node_list).value_or(std::vector<std::string>{});
  if (names.empty()) names.emplace_back(unknown_node);
  return names;
}

/// The sum of an attempt's metered rows whose energy is known, and a model of their GPUs.
std::pair<Amounts, std::string> seen_usage_of(Database& db, std::int64_t attempt) {
  Rows sums = db.query(R"sql(
      SELECT sum(gpu_ms) AS gpu_ms, sum(gpu_mj) AS gpu_mj, sum(host_mj) AS host_mj,
        max(gpu_model) AS gpu_model
      FROM usage JOIN labels l ON l.id = label
      WHERE run = ? AND stream IS NOT NULL AND gpu_method != 'unknown')sql",
                       attempt);
  sums.next();
  return {{.gpu_ms = sums.integer("gpu_ms"),
           .gpu_mj = sums.integer("gpu_mj"),
           .host_mj = sums.integer("host_mj")},
          sums.text("gpu_model")};
}

void label_as_unseen(DerivedRow& row) {
  UsageKind& kind = row.label.kind;
  if (kind.gpu_method != Method::estimated) return;
  kind.gpu_method = row.amounts.gpu_mj > 0 ? Method::unseen : Method::unknown;
  kind.host_method = row.amounts.host_mj > 0 ? Method::unseen : Method::unknown;
}

}  // namespace

const Derivation::NodeFacts& Derivation::facts_of(std::int64_t node) {
  if (const auto known = facts_.find(node); known != facts_.end()) return known->second;
  const bool has_readings =
      ledger_.db.integer("SELECT 1 FROM readings WHERE node = ?", node).has_value();
  NodeFacts facts{.has_readings = has_readings, .metered = metered_spans_of(ledger_.db, node)};
  return facts_.emplace(node, std::move(facts)).first->second;
}

std::int64_t Derivation::node_of(const std::string& cluster, const std::string& name) {
  return ledger_.node_known_as(ledger_.name_in_cluster(cluster, name));
}

std::vector<Derivation::NodePart> Derivation::parts_of_import(std::int64_t attempt,
                                                              const ImportedJob& job) {
  const std::vector<std::string> hosts = hosts_of(job);
  const ApportionedJob on_each{.attempt = attempt,
                               .job = std::make_shared<ImportedJob>(job),
                               .share = 1 / static_cast<double>(hosts.size())};
  std::vector<NodePart> parts;
  parts.reserve(hosts.size());
  for (const std::string& host : hosts) parts.push_back({node_of(job.cluster, host), on_each});
  return parts;
}

std::vector<Derivation::NodePart> Derivation::parts_of(std::int64_t attempt,
                                                       const std::optional<ImportedJob>& imported) {
  Database& db = ledger_.db;
  std::vector<NodePart> parts;
  if (!db.integer("SELECT 1 FROM stays WHERE run = ?", attempt))
    return imported ? parts_of_import(attempt, *imported) : parts;

  metered_attempts_.insert(attempt);
  const Attempt metered = read_attempt(db, attempt);
  if (const std::vector<std::string> names = silent_nodes(metered); imported && !names.empty()) {
    std::set<std::int64_t> silent;
    for (const std::string& name : names) silent.insert(node_of(metered.cluster, name));
    const auto [seen, gpu_model] = seen_usage_of(db, attempt);
    parts = parts_of_import(attempt, with_power_of(*imported, seen, gpu_model));
    std::erase_if(parts, [&](const NodePart& part) { return !silent.contains(part.node); });
  }
  const bool has_unseen = !unseen_parts(metered, {}, "").empty();
  db.execute("UPDATE runs SET has_unseen = :unseen WHERE id = :id AND has_unseen != :unseen",
             {{":id", attempt}, {":unseen", has_unseen}});
  if (!has_unseen) return parts;
  const auto [seen, gpu_model] = seen_usage_of(db, attempt);
  for (UnseenPart& part : unseen_parts(metered, seen, gpu_model)) {
    parts.push_back({node_of(metered.cluster, part.node),
                     {attempt, std::make_shared<ImportedJob>(std::move(part.job))}});
  }
  return parts;
}

void Derivation::put(std::vector<DerivedRow> rows, std::int64_t node, Existing& existing) {
  for (DerivedRow& row : rows) {
    if (row.attempt && metered_attempts_.contains(*row.attempt)) label_as_unseen(row);
    const StoredUsage stored{.start_ms = row.start_ms,
                             .end_ms = row.end_ms,
                             .label = ledger_.label_id(row.label),
                             .node = node,
                             .attempt = row.attempt,
                             .amounts = row.amounts};
    if (const auto same = existing.find(stored); same != existing.end()) {
      existing.erase(same);
    } else {
      ledger_.add_row(stored, {});
      std::int64_t& latest = derived_to_ms_[node];
      latest = std::max(latest, row.end_ms);
    }
  }
}

void Derivation::retire(const Existing& existing) {
  for (const auto& [row, id] : existing) ledger_.retire_row(id);
}

void Derivation::derive_parts(const std::vector<NodePart>& parts, Existing& existing) {
  for (const auto& [node, job] : parts) {
    const NodeFacts& facts = facts_of(node);
    if (facts.has_readings) {
      whole_nodes_.insert(node);
    } else {
      put(apportion({job}, {}, facts.metered), node, existing);
    }
  }
}

void Derivation::note_new_job(std::int64_t attempt, const ImportedJob& job) {
  Existing none;
  derive_parts(parts_of_import(attempt, job), none);
}

void Derivation::derive_attempt(std::int64_t attempt) {
  Database& db = ledger_.db;
  const std::optional<ImportedJob> imported = imported_job_of(db, attempt);
  const bool had_unseen = db.integer("SELECT has_unseen FROM runs WHERE id = ?", attempt) == 1;
  const std::vector<NodePart> parts = parts_of(attempt, imported);
  if (!imported && !had_unseen && parts.empty()) return;
  Existing existing;
  for (Rows rows = db.query(
           "SELECT * FROM usage WHERE run = ? AND stream IS NULL AND removed IS NULL", attempt);
       rows.next();) {
    const StoredUsage row = stored_usage_in(rows);
    if (facts_of(row.node).has_readings) {
      whole_nodes_.insert(row.node);
    } else {
      existing.emplace(row, rows.integer("id"));
    }
  }
  derive_parts(parts, existing);
  retire(existing);
}

void Derivation::note_metered(std::int64_t node, Period period) {
  Database& db = ledger_.db;
  facts_.erase(node);
  const std::int64_t begin_ms = to_ms(period.begin);
  const std::int64_t end_ms = to_ms(period.end);
  const NamedValues node_and_time{{":node", node}, {":from", begin_ms}, {":to", end_ms}};
  // A reading's bucket is at most an hour long.
  if (db.integer("SELECT 1 FROM readings WHERE node = :node AND end_ms > :from"
                 " AND bucket_ms BETWEEN :from - 3600000 AND :to",
                 node_and_time)) {
    whole_nodes_.insert(node);
  }
  if (!db.integer("SELECT 1 FROM nodes WHERE id = ? AND derived_to_ms > ?", node, begin_ms)) return;
  // Jobs that no hook saw have their energy in the meter's unattributed rows now.
  for (Rows rows = db.query(
           USAGE_BETWEEN("AND node = :node AND stream IS NULL AND removed IS NULL"), node_and_time);
       rows.next();) {
    if (const auto attempt = rows.maybe_integer("run")) changed_attempts_.insert(*attempt);
  }
}

void Derivation::note_same_node(std::int64_t old_node, std::int64_t node) {
  Database& db = ledger_.db;
  const auto derived_to_ms = db.integer("SELECT derived_to_ms FROM nodes WHERE id = ?", old_node);
  if (!derived_to_ms) return;
  if (db.execute("UPDATE OR REPLACE readings SET node = ? WHERE node = ?", node, old_node) > 0) {
    facts_.clear();
    whole_nodes_.insert({old_node, node});
  }
  const std::int64_t first_day =
      db.integer("SELECT min(id) FROM rollups").value_or(0) / rollups_in_a_day;
  for (std::int64_t day = first_day; day <= *derived_to_ms / day_ms; ++day) {
    for (const UsageGroup& group : read_rollup(db, rollup_id(day, old_node))) {
      if (!group.metered && group.attempt) changed_attempts_.insert(*group.attempt);
    }
  }
}

void Derivation::finish() {
  for (const std::int64_t attempt : std::exchange(changed_attempts_, {})) derive_attempt(attempt);
  if (!whole_nodes_.empty()) derive_whole_nodes();
  for (const auto& [node, end_ms] : std::exchange(derived_to_ms_, {})) {
    ledger_.db.execute(
        "UPDATE nodes SET derived_to_ms = max(coalesce(derived_to_ms, 0), ?) WHERE id = ?", end_ms,
        node);
  }
}

void Derivation::derive_whole_nodes() {
  Database& db = ledger_.db;
  facts_.clear();
  std::map<std::int64_t, std::vector<ApportionedJob>> jobs;
  std::vector<std::int64_t> attempts;
  for (Rows rows = db.query("SELECT run FROM imports UNION SELECT id FROM runs WHERE has_unseen");
       rows.next();) {
    attempts.push_back(rows.integer("run"));
  }
  for (const std::int64_t attempt : attempts) {
    for (NodePart& part : parts_of(attempt, imported_job_of(db, attempt))) {
      if (whole_nodes_.contains(part.node)) jobs[part.node].push_back(std::move(part.job));
    }
  }
  std::map<std::int64_t, Existing> existing;
  for (Rows rows = db.query("SELECT * FROM usage WHERE stream IS NULL AND removed IS NULL");
       rows.next();) {
    const StoredUsage row = stored_usage_in(rows);
    if (whole_nodes_.contains(row.node)) existing[row.node].emplace(row, rows.integer("id"));
  }
  for (const std::int64_t node : std::exchange(whole_nodes_, {})) {
    std::vector<Reading> readings;
    for (Rows rows = db.query(READING_QUERY " WHERE node = ? ORDER BY bucket_ms", node);
         rows.next();) {
      readings.push_back(reading_in(rows));
    }
    if (drop_other_namings(readings)) named_twice_.insert(node);
    put(apportion(std::move(jobs[node]), readings, facts_of(node).metered), node, existing[node]);
    retire(existing[node]);
  }
}

}  // namespace joulepod
