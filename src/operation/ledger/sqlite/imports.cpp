#include "operation/ledger/sqlite/imports.hpp"

#include "base/formats/host_list.hpp"
#include "operation/ledger/import/counter_spans.hpp"
#include "operation/ledger/sqlite/derived_usage.hpp"
#include "operation/ledger/sqlite/runs.hpp"

namespace joulepod {
namespace {

template <class T>
std::optional<std::int64_t> maybe_ms(const std::optional<T>& value) {
  return value ? std::optional(to_ms(*value)) : std::nullopt;
}

/// Output with fewer columns takes nothing from what is known.
ImportedJob completed_by(ImportedJob job, const ImportedJob& old) {
  if (!job.dated) return old;
  if (!job.alias) job.alias = old.alias;
  if (!job.submit) job.submit = old.submit;
  if (!job.time_limit) job.time_limit = old.time_limit;
  if (!job.energy_mj && !job.energy_rejected) job.energy_mj = old.energy_mj;
  if (job.node_list.empty()) job.node_list = old.node_list;
  if (job.state.empty()) job.state = old.state;
  return job;
}

auto essence_of(const ImportedJob& job) {
  return std::tie(job.alias, job.state, job.dated, job.period, job.submit, job.time_limit,
                  job.node_list, job.gpus, job.gpu_model, job.gpu_power, job.host_power,
                  job.energy_mj, job.owner);
}

void write_job(Database& db, std::int64_t run, const ImportedJob& job) {
  db.execute("INSERT INTO imports VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", run,
             job.alias, job.state, job.dated, to_ms(job.period.begin), to_ms(job.period.end),
             maybe_ms(job.submit), maybe_ms(job.time_limit), job.node_list, job.gpus, job.gpu_model,
             job.gpu_power / units::W, job.host_power / units::W, job.energy_mj);
}

/// Whether a stored reading is as good as a new one. Earlier releases stored what cannot be true.
bool stands_against(const Reading& stored, const Reading& reading) {
  if (!is_measured(stored.method) && is_measured(reading.method)) return false;
  const bool same = stored.gpu_mj == reading.gpu_mj;
  const Duration length = from_ms(stored.end_ms - stored.start_ms);
  return same || !counter_fault(from_mj(stored.gpu_mj), length, exporter_lag, {});
}

// An earlier import may have had other buckets, of up to an hour.
#define OVERLAPPING                                                               \
  " WHERE node = ?1 AND bucket_ms > ?3 - 3600000 AND bucket_ms < ?4 AND gpu = ?2" \
  " AND end_ms > ?3 AND start_ms < ?4"

std::vector<Reading> readings_in(Database& db, std::int64_t node, const std::string& gpu,
                                 std::int64_t start_ms, std::int64_t end_ms) {
  std::vector<Reading> readings;
  for (Rows rows = db.query(READING_QUERY OVERLAPPING, node, gpu, start_ms, end_ms); rows.next();)
    readings.push_back(reading_in(rows));
  return readings;
}

void delete_readings(Database& db, std::int64_t node, const std::string& gpu, std::int64_t start_ms,
                     std::int64_t end_ms) {
  db.execute("DELETE FROM readings" OVERLAPPING, node, gpu, start_ms, end_ms);
}

#undef OVERLAPPING

}  // namespace

ImportedJob imported_job_in(const Rows& rows) {
  ImportedJob job{rows.text(1),
                  rows.text(2),
                  {},
                  rows.text(4),
                  {rows.text(5), rows.text(6), rows.text(7)},
                  rows.text(8),
                  rows.integer(9) != 0,
                  {instant_at_ms(rows.integer(10)), instant_at_ms(rows.integer(11))},
                  {},
                  {},
                  rows.text(14),
                  rows.real(15),
                  rows.text(16),
                  rows.real(17) * units::W,
                  rows.real(18) * units::W,
                  rows.maybe_integer(19)};
  if (!rows.is_null(3)) job.alias = rows.text(3);
  if (!rows.is_null(12)) job.submit = instant_at_ms(rows.integer(12));
  if (!rows.is_null(13)) job.time_limit = from_ms(rows.integer(13));
  return job;
}

std::optional<ImportedJob> imported_job_of(Database& db, std::int64_t run) {
  Rows rows = db.query(IMPORTED_JOB_QUERY " WHERE run = ?", run);
  return rows.next() ? std::optional(imported_job_in(rows)) : std::nullopt;
}

Reading reading_in(const Rows& rows) {
  return {rows.text(0),
          rows.integer(1),
          rows.text(2),
          rows.integer(3),
          rows.integer(4),
          rows.integer(5),
          parse_named(method_names, rows.text(6), "method").value_or(Method::integrated),
          rows.text(7),
          rows.text(8),
          rows.real(9) * units::W,
          rows.is_null(10) ? std::nullopt : std::optional(rows.real(10) * units::W)};
}

Stored store_job(LedgerTables& ledger, const ImportedJob& job, Derivation& derivation) {
  const Sighting sighting{job.cluster, job.job_id, job.name, job.owner,
                          job.dated ? std::optional(job.period) : std::nullopt};
  const FoundRun run = run_of(ledger, sighting);
  if (run.is_new) {
    write_job(ledger.db, run.id, job);
    if (run.has_namesake && absorb_misdated_twin(ledger, run.id)) {
      derivation.note_changed_run(run.id);
      return Stored::joined;
    }
    derivation.note_new_job(run.id, job);
    return Stored::added;
  }
  const std::optional<ImportedJob> old = imported_job_of(ledger.db, run.id);
  const ImportedJob whole = old ? completed_by(job, *old) : job;
  if (old && essence_of(whole) == essence_of(*old) && whole.name == old->name &&
      whole.cluster == old->cluster)
    return Stored::unchanged;
  ledger.db.execute("DELETE FROM imports WHERE run = ?", run.id);
  write_job(ledger.db, run.id, whole);
  extend_run(ledger, run.id, sighting);
  const ImportedJob now = imported_job_of(ledger.db, run.id).value();
  if (old && essence_of(now) == essence_of(*old)) return Stored::unchanged;
  derivation.note_changed_run(run.id);
  return old ? Stored::updated : Stored::joined;
}

Stored store_reading(LedgerTables& ledger, const Reading& reading, Derivation& derivation) {
  const std::int64_t node = ledger.node_known_as(reading.node);
  const std::vector<Reading> overlapping =
      readings_in(ledger.db, node, reading.gpu, reading.start_ms, reading.end_ms);
  std::int64_t known_ms = 0;
  for (const Reading& stored : overlapping) {
    if (stands_against(stored, reading)) known_ms += stored.end_ms - stored.start_ms;
  }
  if (known_ms >= reading.end_ms - reading.start_ms) return Stored::unchanged;
  if (!overlapping.empty())
    delete_readings(ledger.db, node, reading.gpu, reading.start_ms, reading.end_ms);
  ledger.db.execute(
      "INSERT INTO readings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", node, reading.bucket_ms,
      reading.gpu, reading.start_ms, reading.end_ms, reading.gpu_mj,
      name_in(method_names, reading.method), reading.job_id, reading.gpu_model,
      reading.idle_power / units::W,
      reading.host_power ? std::optional(*reading.host_power / units::W) : std::nullopt);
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
  for (Rows rows = ledger.db.query(
           "SELECT uuid, instance, node, gpu, start_ms, end_ms FROM gpu_hosts ORDER BY rowid");
       rows.next();) {
    hosts.push_back({.uuid = rows.text(0),
                     .instance = rows.text(1),
                     .place = {.node = rows.text(2), .gpu = rows.text(3)},
                     .period = {instant_at_ms(rows.integer(4)), instant_at_ms(rows.integer(5))}});
  }
  return hosts;
}

void replace_gpu_hosts(LedgerTables& ledger, const std::vector<GpuHost>& hosts) {
  ledger.db.execute("DELETE FROM gpu_hosts");
  for (const GpuHost& host : hosts) {
    ledger.db.execute("INSERT INTO gpu_hosts VALUES (?, ?, ?, ?, ?, ?)", host.uuid, host.instance,
                      host.place.node, host.place.gpu, to_ms(host.period.begin),
                      to_ms(host.period.end));
  }
}

std::set<std::string> cluster_node_names(LedgerTables& ledger) {
  std::set<std::string> names;
  for (Rows rows = ledger.db.query(
           "SELECT node_list FROM imports UNION SELECT name FROM nodes "
           "WHERE id IN (SELECT node FROM metered) UNION SELECT name FROM node_aliases");
       rows.next();) {
    const auto nodes = expand_hosts(rows.text(0));
    if (nodes) names.insert(nodes->begin(), nodes->end());
  }
  return names;
}

}  // namespace joulepod
