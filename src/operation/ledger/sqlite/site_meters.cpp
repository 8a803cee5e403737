#include "operation/ledger/sqlite/site_meters.hpp"

#include "operation/ledger/sqlite/snapshot.hpp"

namespace joulepod {
namespace {

/// Those of a level and a group that reach into the time from :from to :to, whatever their nodes.
#define METER_READINGS_BETWEEN(AND_MORE)                                                         \
  "SELECT r.*, nodes FROM meters m CROSS JOIN meter_readings r ON r.meter = m.id"                \
  " WHERE level = :level AND name = :name AND start_ms >= :from - longest_ms AND start_ms < :to" \
  " AND end_ms > :from " AND_MORE " ORDER BY start_ms"

MeterRow meter_reading_in(const Rows& rows) {
  return {.start_ms = rows.integer("start_ms"),
          .end_ms = rows.integer("end_ms"),
          .mj = rows.integer("mj")};
}

/// Today's readings of a meter. The three lists run in step.
struct PresentReadings {
  MeterRows readings;
  std::vector<std::int64_t> ids;
  std::vector<bool> has_other_nodes;
};

PresentReadings present_readings(Database& db, const SiteMeter& meter, Period period) {
  PresentReadings present;
  for (Rows rows = db.query(METER_READINGS_BETWEEN("AND removed IS NULL"),
                            {{":level", name_in(meter_level_names, meter.level)},
                             {":name", meter.scope.group},
                             {":from", to_ms(period.begin)},
                             {":to", to_ms(period.end)}});
       rows.next();) {
    present.readings.push_back(meter_reading_in(rows));
    present.ids.push_back(rows.integer("id"));
    present.has_other_nodes.push_back(rows.text("nodes") != meter.scope.nodes);
  }
  return present;
}

/// One that a closed period may have counted stays, marked with the epoch in which it went.
void retire_meter_reading(Database& db, std::int64_t id) {
  db.execute("DELETE FROM meter_readings WHERE id = ? AND added = (SELECT epoch FROM ledger)", id);
  db.execute("UPDATE meter_readings SET removed = (SELECT epoch FROM ledger) WHERE id = ?", id);
}

void insert_meter_readings(Database& db, const SiteMeter& meter, const MeterRows& readings) {
  if (readings.empty()) return;
  const std::int64_t longest_ms = std::ranges::max(readings, {}, &MeterRow::length_ms).length_ms();
  const std::optional<std::int64_t> id = db.integer(
      "INSERT INTO meters (level, name, nodes, longest_ms) VALUES (?1, ?2, ?3, ?4)"
      " ON CONFLICT DO UPDATE SET longest_ms = max(longest_ms, ?4) RETURNING id",
      name_in(meter_level_names, meter.level), meter.scope.group, meter.scope.nodes, longest_ms);
  const std::optional<std::int64_t> epoch = db.integer("SELECT epoch FROM ledger");
  for (const MeterRow& reading : readings) {
    db.insert_row("meter_readings", {{"meter", id},
                                     {"start_ms", reading.start_ms},
                                     {"end_ms", reading.end_ms},
                                     {"mj", reading.mj},
                                     {"added", epoch}});
  }
}

}  // namespace

MeterChange store_meter_readings(Database& db, const SiteMeter& meter, const MeterRows& given) {
  if (given.empty()) return {};
  const PresentReadings present =
      present_readings(db, meter, given.front().period().extended_to(given.back().period()));
  const MeterMerge merge = merge_meter_readings(present.readings, present.has_other_nodes, given);
  for (const std::size_t index : merge.removed) retire_meter_reading(db, present.ids[index]);
  insert_meter_readings(db, meter, merge.added);
  return merge.change;
}

Duration remove_meter_readings(Database& db, const SiteMeter& meter, Period period) {
  const PresentReadings present = present_readings(db, meter, period);
  for (const std::int64_t id : present.ids) retire_meter_reading(db, id);
  std::int64_t removed_ms = 0;
  for (const MeterRow& reading : present.readings) removed_ms += reading.length_ms();
  return from_ms(removed_ms);
}

std::vector<StoredMeter> SqliteSnapshot::meters() {
  std::vector<StoredMeter> all;
  for (Rows rows = db_.query(R"sql(
           SELECT * FROM (
             SELECT level, name, nodes,
               (SELECT start_ms FROM meter_readings WHERE meter = m.id AND removed IS NULL
                ORDER BY start_ms LIMIT 1) AS start_ms,
               (SELECT end_ms FROM meter_readings WHERE meter = m.id AND removed IS NULL
                ORDER BY start_ms DESC LIMIT 1) AS end_ms
             FROM meters m) ORDER BY end_ms)sql");
       rows.next();) {
    StoredMeter& stored = all.emplace_back();
    stored.meter.level = parse_named(meter_level_names, rows.text("level"), "").value();
    stored.meter.scope = {.group = rows.text("name"), .nodes = rows.text("nodes")};
    if (!rows.is_null("start_ms")) stored.extent = period_in(rows);
  }
  return all;
}

MeterRows SqliteSnapshot::meter_readings(const SiteMeter& meter, Period period,
                                         std::optional<std::int64_t> epoch) {
  MeterRows readings;
  for (Rows rows = db_.query(
           METER_READINGS_BETWEEN(
               "AND nodes = :nodes AND added <= :epoch AND coalesce(removed > :epoch, 1)"),
           {{":level", name_in(meter_level_names, meter.level)},
            {":name", meter.scope.group},
            {":nodes", meter.scope.nodes},
            {":from", to_ms(period.begin)},
            {":to", to_ms(period.end)},
            {":epoch", epoch.value_or(INT64_MAX)}});
       rows.next();) {
    readings.push_back(meter_reading_in(rows));
  }
  return readings;
}

#undef METER_READINGS_BETWEEN

}  // namespace joulepod
