#include "operation/ledger/sqlite/imports.hpp"

#include "base/formats/host_list.hpp"
#include "operation/ledger/import/counter_spans.hpp"
#include "operation/ledger/sqlite/attempts.hpp"
#include "operation/ledger/sqlite/derived_usage.hpp"

namespace joulepod {
namespace {

/// What a new import lacks, as from output with fewer columns, is kept from the old one.
ImportedJob completed_by(ImportedJob job, const ImportedJob& old) {
  if (!job.dated) return old;
  if (!job.alias) job.alias = old.alias;
  if (!job.submit) job.submit = old.submit;
  if (!job.time_limit) job.time_limit = old.time_limit;
  if (!job.energy_mj && !job.energy_rejected) job.energy_mj = old.energy_mj;
  if (job.node_list.empty()) job.node_list = old.node_list;
  if (job.state.value == JobState::unstated) job.state = old.state;
  return job;
}

auto compared_fields(const ImportedJob& job) {
  // The powers are estimates, whose last digits differ between releases.
  const auto milliwatts = [](Power power) { return std::llround(power / units::W * 1000); };
  return std::tuple_cat(
      std::tie(job.alias, job.state, job.dated, job.period, job.submit, job.time_limit,
               job.node_list, job.gpus, job.gpu_model, job.energy_mj, job.owner),
      std::tuple(milliwatts(job.gpu_power), milliwatts(job.host_power)));
}

void write_job(Database& db, std::int64_t attempt, const ImportedJob& job) {
  db.insert_row("imports", {{"run", attempt},
                            {"alias", job.alias},
                            {"state", job.state.text},
                            {"dated", job.dated},
                            {"start_ms", to_ms(job.period.begin)},
                            {"end_ms", to_ms(job.period.end)},
                            {"submit_ms", maybe_ms(job.submit)},
                            {"time_limit_ms", maybe_ms(job.time_limit)},
                            {"node_list", job.node_list},
                            {"gpus", job.gpus},
                            {"gpu_model", job.gpu_model},
                            {"gpu_w", job.gpu_power / units::W},
                            {"host_w", job.host_power / units::W},
                            {"energy_mj", job.energy_mj}});
}

/// An estimate is worse than a measurement, and so is a stored reading that cannot be true. Of two
/// for the same time, the one that knows more of the activity is better.
bool is_as_good_as(const Reading& stored, const Reading& reading) {
  if (!is_measured(stored.method) && is_measured(reading.method)) return false;
  const bool covers_it = reading.start_ms <= stored.start_ms && reading.end_ms >= stored.end_ms;
  const bool is_as_sound = is_measured(reading.method) || !is_measured(stored.method);
  if (covers_it && is_as_sound && reading.unclassified().gpu_ms < stored.unclassified().gpu_ms)
    return false;
  const bool same = stored.gpu_mj == reading.gpu_mj;
  const Duration length = from_ms(stored.end_ms - stored.start_ms);
  return same || !counter_fault(from_mj(stored.gpu_mj), length, exporter_lag, {});
}

// An earlier import may have had other buckets, of up to an hour.
#define OVERLAPPING                                                                        \
  " WHERE node = :node AND bucket_ms > :from - 3600000 AND bucket_ms < :to AND gpu = :gpu" \
  " AND end_ms > :from AND start_ms < :to"

std::vector<Reading> readings_in(Database& db, std::int64_t node, const std::string& gpu,
                                 std::int64_t start_ms, std::int64_t end_ms) {
  std::vector<Reading> readings;
  Rows rows = db.query(READING_QUERY OVERLAPPING,
                       {{":node", node}, {":gpu", gpu}, {":from", start_ms}, {":to", end_ms}});
  while (rows.next()) readings.push_back(reading_in(rows));
  return readings;
}

void delete_readings(Database& db, std::int64_t node, const std::string& gpu, std::int64_t start_ms,
                     std::int64_t end_ms) {
  db.execute("DELETE FROM readings" OVERLAPPING,
             {{":node", node}, {":gpu", gpu}, {":from", start_ms}, {":to", end_ms}});
}

#undef OVERLAPPING

}  // namespace

ImportedJob imported_job_in(const Rows& rows) {
  ImportedJob job{.cluster = rows.text("cluster"),
                  .job_id = rows.text("job_id"),
                  .alias = rows.maybe_text("alias"),
                  .name = rows.text("name"),
                  .owner = owner_in(rows),
                  .state = parse_job_state(rows.text("state")),
                  .dated = rows.flag("dated"),
                  .period = period_in(rows),
                  .node_list = rows.text("node_list"),
                  .gpus = rows.real("gpus"),
                  .gpu_model = rows.text("gpu_model"),
                  .gpu_power = rows.real("gpu_w") * units::W,
                  .host_power = rows.real("host_w") * units::W,
                  .energy_mj = rows.maybe_integer("energy_mj")};
  if (const auto ms = rows.maybe_integer("submit_ms")) job.submit = instant_at_ms(*ms);
  if (const auto ms = rows.maybe_integer("time_limit_ms")) job.time_limit = from_ms(*ms);
  return job;
}

std::optional<ImportedJob> imported_job_of(Database& db, std::int64_t attempt) {
  Rows rows = db.query(IMPORTED_JOB_QUERY " WHERE run = ?", attempt);
  return rows.next() ? std::optional(imported_job_in(rows)) : std::nullopt;
}

Reading reading_in(const Rows& rows) {
  Reading reading{
      .node = rows.text("node_name"),
      .bucket_ms = rows.integer("bucket_ms"),
      .gpu = rows.text("gpu"),
      .start_ms = rows.integer("start_ms"),
      .end_ms = rows.integer("end_ms"),
      .gpu_mj = rows.integer("gpu_mj"),
      .method = parse_named(method_names, rows.text("method"), "").value_or(Method::integrated),
      .job_id = rows.text("job_id"),
      .gpu_model = rows.text("gpu_model"),
      .idle_power = rows.real("idle_w") * units::W};
  if (!rows.is_null("host_w")) reading.host_power = rows.real("host_w") * units::W;
  reading.activity[Activity::working] = {.gpu_ms = rows.integer("working_ms"),
                                         .gpu_mj = rows.integer("working_mj")};
  reading.activity[Activity::idle] = {.gpu_ms = rows.integer("idle_ms"),
                                      .gpu_mj = rows.integer("idle_mj")};
  reading.activity[Activity::empty] = {.gpu_ms = rows.integer("empty_ms"),
                                       .gpu_mj = rows.integer("empty_mj")};
  reading.activity[Activity::hung] = {.gpu_ms = rows.integer("hung_ms"),
                                      .gpu_mj = rows.integer("hung_mj")};
  return reading;
}

Stored store_job(LedgerTables& ledger, const ImportedJob& job, Derivation& derivation) {
  const AttemptRecord record{.cluster = job.cluster,
                             .job_id = job.job_id,
                             .name = job.name,
                             .owner = job.owner,
                             .period = job.dated ? std::optional(job.period) : std::nullopt};
  const FoundAttempt attempt = attempt_of(ledger, record);
  if (attempt.is_new) {
    write_job(ledger.db, attempt.id, job);
    if (attempt.job_id_was_known && absorb_misdated_twin(ledger, attempt.id)) {
      derivation.note_changed_attempt(attempt.id);
      return Stored::joined;
    }
    derivation.note_new_job(attempt.id, job);
    return Stored::added;
  }
  const std::optional<ImportedJob> old = imported_job_of(ledger.db, attempt.id);
  const ImportedJob whole = old ? completed_by(job, *old) : job;
  if (old && compared_fields(whole) == compared_fields(*old) && whole.name == old->name &&
      whole.cluster == old->cluster)
    return Stored::unchanged;
  ledger.db.execute("DELETE FROM imports WHERE run = ?", attempt.id);
  write_job(ledger.db, attempt.id, whole);
  extend_attempt(ledger, attempt.id, record);
  const ImportedJob now = imported_job_of(ledger.db, attempt.id).value();
  if (old && compared_fields(now) == compared_fields(*old)) return Stored::unchanged;
  derivation.note_changed_attempt(attempt.id);
  return old ? Stored::updated : Stored::joined;
}

Stored store_reading(LedgerTables& ledger, const Reading& reading, Derivation& derivation) {
  const std::int64_t node = ledger.node_known_as(reading.node);
  const std::vector<Reading> overlapping =
      readings_in(ledger.db, node, reading.gpu, reading.start_ms, reading.end_ms);
  std::int64_t known_ms = 0;
  for (const Reading& stored : overlapping) {
    if (is_as_good_as(stored, reading)) known_ms += stored.end_ms - stored.start_ms;
  }
  if (known_ms >= reading.end_ms - reading.start_ms) return Stored::unchanged;
  if (!overlapping.empty())
    delete_readings(ledger.db, node, reading.gpu, reading.start_ms, reading.end_ms);
  const auto host_w =
      reading.host_power ? std::optional(*reading.host_power / units::W) : std::nullopt;
  ledger.db.insert_row("readings", {{"node", node},
                                    {"bucket_ms", reading.bucket_ms},
                                    {"gpu", reading.gpu},
                                    {"start_ms", reading.start_ms},
                                    {"end_ms", reading.end_ms},
                                    {"gpu_mj", reading.gpu_mj},
                                    {"method", name_in(method_names, reading.method)},
                                    {"job_id", reading.job_id},
                                    {"gpu_model", reading.gpu_model},
                                    {"idle_w", reading.idle_power / units::W},
                                    {"host_w", host_w},
                                    {"working_ms", reading.activity[Activity::working].gpu_ms},
                                    {"working_mj", reading.activity[Activity::working].gpu_mj},
                                    {"idle_ms", reading.activity[Activity::idle].gpu_ms},
                                    {"idle_mj", reading.activity[Activity::idle].gpu_mj},
                                    {"empty_ms", reading.activity[Activity::empty].gpu_ms},
                                    {"empty_mj", reading.activity[Activity::empty].gpu_mj},
                                    {"hung_ms", reading.activity[Activity::hung].gpu_ms},
                                    {"hung_mj", reading.activity[Activity::hung].gpu_mj}});
  derivation.note_readings(node);
  return overlapping.empty() ? Stored::added : Stored::updated;
}

void move_readings(LedgerTables& ledger, const GpuHost& host, const GpuPlace& to,
                   Derivation& derivation) {
  const auto node = ledger.db.integer("SELECT id FROM nodes WHERE name = ?", host.place.node);
  if (!node) return;
  const std::int64_t start_ms = to_ms(host.period.begin);
  const std::int64_t end_ms = to_ms(host.period.end);
  std::vector<Reading> readings = readings_in(ledger.db, *node, host.place.gpu, start_ms, end_ms);
  if (readings.empty()) return;
  delete_readings(ledger.db, *node, host.place.gpu, start_ms, end_ms);
  derivation.note_readings(*node);
  for (Reading& reading : readings) {
    reading.node = to.node;
    reading.gpu = to.gpu;
    store_reading(ledger, reading, derivation);
  }
}

std::vector<GpuHost> stored_gpu_hosts(LedgerTables& ledger) {
  std::vector<GpuHost> hosts;
  for (Rows rows = ledger.db.query("SELECT * FROM gpu_hosts ORDER BY rowid"); rows.next();) {
    hosts.push_back({.uuid = rows.text("uuid"),
                     .instance = rows.text("instance"),
                     .place = {.node = rows.text("node"), .gpu = rows.text("gpu")},
                     .period = period_in(rows)});
  }
  return hosts;
}

void replace_gpu_hosts(LedgerTables& ledger, const std::vector<GpuHost>& hosts) {
  ledger.db.execute("DELETE FROM gpu_hosts");
  for (const GpuHost& host : hosts) {
    ledger.db.insert_row("gpu_hosts", {{"uuid", host.uuid},
                                       {"instance", host.instance},
                                       {"node", host.place.node},
                                       {"gpu", host.place.gpu},
                                       {"start_ms", to_ms(host.period.begin)},
                                       {"end_ms", to_ms(host.period.end)}});
  }
}

std::set<std::string> cluster_node_names(LedgerTables& ledger) {
  std::set<std::string> names;
  for (Rows rows = ledger.db.query(
           "SELECT node_list FROM imports UNION SELECT name FROM nodes "
           "WHERE id IN (SELECT node FROM metered) UNION SELECT name FROM node_aliases");
       rows.next();) {
    const auto nodes = expand_hosts(rows.text("node_list"));
    if (nodes) names.insert(nodes->begin(), nodes->end());
  }
  return names;
}

}  // namespace joulepod
