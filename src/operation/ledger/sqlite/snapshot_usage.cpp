#include "base/formats/host_list.hpp"
#include "operation/ledger/node_names.hpp"
#include "operation/ledger/sqlite/snapshot.hpp"

namespace joulepod {
namespace {

bool visit_part(const UsageGroup& usage, std::int64_t start_ms, std::int64_t end_ms,
                const LedgerSnapshot::UsageVisitor& visit) {
  const Segment extent = usage.extent();
  if (extent.start_ms >= start_ms && extent.end_ms <= end_ms) return visit(usage);
  const UsageGroup part = part_of(usage, start_ms, end_ms);
  return part.segments.empty() || visit(part);
}

Closure closure_in(const Rows& rows) {
  return {.period = period_in(rows),
          .epoch = rows.integer("epoch"),
          .closed = instant_at_ms(rows.integer("closed_ms")),
          .closed_by = rows.text("closed_by"),
          .timezone = rows.text("timezone")};
}

}  // namespace

const std::vector<Label>& SqliteSnapshot::known_labels() {
  if (labels_.empty()) labels_ = tables_.labels();
  return labels_;
}

std::vector<std::vector<std::string>> SqliteSnapshot::node_clusters() {
  std::vector<std::vector<std::string>> clusters(db_.integer("SELECT count(*) FROM nodes").value() +
                                                 1);
  for (Rows rows = db_.query("SELECT node, cluster FROM node_clusters ORDER BY rowid");
       rows.next();)
    clusters.at(rows.integer("node")).push_back(rows.text("cluster"));
  return clusters;
}

std::set<std::int64_t> SqliteSnapshot::nodes_named(const std::set<std::string>& names) {
  std::set<std::int64_t> nodes;
  for (Rows rows = db_.query(R"sql(
           SELECT name, id, cluster
           FROM (SELECT name, id FROM nodes UNION ALL SELECT name, node FROM node_aliases)
             LEFT JOIN node_clusters ON node = id)sql");
       rows.next();) {
    const std::string cluster = rows.maybe_text("cluster").value_or("");
    const std::string name = without_cluster(cluster, rows.text("name"));
    if (names.contains(name) || names.contains(with_cluster(cluster, name)))
      nodes.insert(rows.integer("id"));
  }
  return nodes;
}

std::vector<std::int64_t> SqliteSnapshot::usage_days() {
  std::vector<std::int64_t> days;
  while (const auto id = db_.integer("SELECT min(id) FROM rollups WHERE id >= ?",
                                     rollup_id(days.empty() ? 0 : days.back() + 1, 0))) {
    days.push_back(*id / rollups_in_a_day);
  }
  return days;
}

bool SqliteSnapshot::scan_rows(std::int64_t start_ms, std::int64_t end_ms,
                               const UsageVisitor& visit) {
  const std::vector<Label>& labels = known_labels();
  UsageGroup row;
  for (Rows rows = db_.query(USAGE_BETWEEN(""), {{":from", start_ms}, {":to", end_ms}});
       rows.next();) {
    read_usage_row(rows, row);
    if (is_reported(labels.at(row.label).kind) && !visit_part(row, start_ms, end_ms, visit))
      return false;
  }
  return true;
}

bool SqliteSnapshot::scan_rollups(std::int64_t start_ms, std::int64_t end_ms,
                                  const UsageVisitor& visit) {
  const bool whole_days = start_ms % day_ms == 0 && end_ms % day_ms == 0;
  UsageGroup group;
  for (Rows rows =
           db_.query("SELECT id, groups FROM rollups WHERE id >= ? AND id < ?",
                     rollup_id(start_ms / day_ms, 0), rollup_id((end_ms - 1) / day_ms + 1, 0));
       rows.next();) {
    for (RollupReader reader(rows.integer("id"), rows.bytes("groups")); reader.next(group);) {
      if (!(whole_days ? visit(group) : visit_part(group, start_ms, end_ms, visit))) return false;
    }
  }
  return true;
}

bool SqliteSnapshot::scan_usage(Period period, Detail detail, const UsageVisitor& visit) {
  const std::int64_t begin_ms = std::max<std::int64_t>(to_ms(period.begin), 0);
  const std::int64_t end_ms = to_ms(period.end);
  std::set<std::int64_t> pruned;
  for (Rows rows = db_.query("SELECT day FROM pruned_days WHERE day BETWEEN ? AND ?",
                             begin_ms / day_ms, end_ms / day_ms);
       rows.next();) {
    pruned.insert(rows.integer("day"));
  }
  const auto comes_as_sums = [&](std::int64_t day) {
    const bool is_whole = day * day_ms >= begin_ms && (day + 1) * day_ms <= end_ms;
    return pruned.contains(day) || (is_whole && detail == Detail::sums);
  };
  // One query covers all the consecutive days that are read in the same way.
  for (std::int64_t from_ms = begin_ms; from_ms < end_ms;) {
    std::int64_t day = from_ms / day_ms;
    const bool as_sums = comes_as_sums(day);
    while (day * day_ms < end_ms && comes_as_sums(day) == as_sums) ++day;
    const std::int64_t until_ms = std::min(day * day_ms, end_ms);
    if (!(as_sums ? scan_rollups(from_ms, until_ms, visit) : scan_rows(from_ms, until_ms, visit)))
      return false;
    from_ms = until_ms;
  }
  return true;
}

Coverage SqliteSnapshot::coverage(Period period) {
  Coverage found;
  for (Rows rows =
           db_.query("SELECT start_ms, end_ms, name FROM metered JOIN nodes n ON n.id = node"
                     " WHERE end_ms > ? AND start_ms < ?",
                     to_ms(period.begin), to_ms(period.end));
       rows.next();) {
    found.metered[rows.text("name")].push_back(period_in(rows));
  }
  std::map<std::string, std::string> aliases;
  for (Rows rows = db_.query(
           "SELECT a.name AS alias, n.name FROM node_aliases a JOIN nodes n ON n.id = node");
       rows.next();)
    aliases[rows.text("alias")] = rows.text("name");
  for (Rows rows = db_.query(R"sql(
           SELECT start_ms, end_ms, node_list FROM imports
           WHERE dated AND end_ms > :from AND start_ms < :to
           UNION ALL SELECT min(start_ms), max(end_ms), name FROM readings JOIN nodes n ON n.id = node
           WHERE end_ms > :from AND start_ms < :to GROUP BY node, bucket_ms / 86400000)sql",
                             {{":from", to_ms(period.begin)}, {":to", to_ms(period.end)}});
       rows.next();) {
    std::vector<std::string> nodes =
        expand_hosts(rows.text("node_list")).value_or(std::vector<std::string>{});
    if (nodes.empty()) nodes.push_back(rows.text("node_list"));
    for (const std::string& node : nodes)
      found.imported[aliases.contains(node) ? aliases[node] : node].push_back(period_in(rows));
  }
  return found;
}

std::optional<Instant> SqliteSnapshot::pruned_until() {
  const auto day = db_.integer("SELECT max(day) FROM pruned_days");
  return day ? std::optional(instant_at_ms((*day + 1) * day_ms)) : std::nullopt;
}

std::vector<Closure> SqliteSnapshot::closed_periods() {
  std::vector<Closure> all;
  for (Rows rows = db_.query("SELECT start_ms, end_ms, epoch, closed_ms, closed_by, timezone"
                             " FROM closures ORDER BY start_ms");
       rows.next();) {
    all.push_back(closure_in(rows));
  }
  return all;
}

std::vector<std::pair<Closure, Factors>> SqliteSnapshot::closures(Period period) {
  std::vector<std::pair<Closure, Factors>> all;
  for (Rows rows =
           db_.query("SELECT * FROM closures WHERE end_ms > ? AND start_ms < ? ORDER BY start_ms",
                     to_ms(period.begin), to_ms(period.end));
       rows.next();) {
    all.emplace_back(closure_in(rows),
                     parse_record<Factors>("factors", rows.text("factors")).value());
  }
  return all;
}

std::optional<NodeGroupings> SqliteSnapshot::groupings_of(const Closure& closure) {
  Rows rows = db_.query("SELECT groupings FROM closures WHERE epoch = ? AND groupings IS NOT NULL",
                        closure.epoch);
  if (!rows.next()) return std::nullopt;
  return parse_record<NodeGroupings>("groupings", rows.text("groupings")).value();
}

std::vector<Reopening> SqliteSnapshot::reopenings(Period period) {
  std::vector<Reopening> all;
  for (Rows rows = db_.query(
           "SELECT record FROM reopenings WHERE end_ms > ? AND start_ms < ? ORDER BY rowid",
           to_ms(period.begin), to_ms(period.end));
       rows.next();) {
    all.push_back(parse_record<Reopening>("a reopening", rows.text("record")).value());
  }
  return all;
}

}  // namespace joulepod
