#include "ledger/imported_usage.hpp"

#include "ledger/derived_usage.hpp"
#include "ledger/runs.hpp"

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

Reading reading_in(const Rows& rows) {
  return {rows.text(0),
          rows.integer(1),
          rows.text(2),
          rows.integer(3),
          rows.integer(4),
          rows.integer(5),
          rows.text(6) == "counter" ? Method::counter : Method::integrated,
          rows.text(7),
          rows.text(8),
          rows.real(9) * units::W,
          rows.is_null(10) ? std::nullopt : std::optional(rows.real(10) * units::W)};
}

Stored store_job(Ledger& ledger, const ImportedJob& job, Derivation& derivation) {
  const Sighting sighting{job.cluster, job.job_id, job.name, job.owner,
                          job.dated ? std::optional(job.period) : std::nullopt};
  const FoundRun run = run_of(ledger, sighting);
  if (run.is_new) {
    write_job(ledger.db, run.id, job);
    derivation.note_new_job(run.id, job);
    return Stored::added;
  }
  const auto stored = [&]() -> std::optional<ImportedJob> {
    Rows rows = ledger.db.query(IMPORTED_JOB_QUERY " WHERE run = ?", run.id);
    return rows.next() ? std::optional(imported_job_in(rows)) : std::nullopt;
  };
  const std::optional<ImportedJob> old = stored();
  const ImportedJob whole = old ? completed_by(job, *old) : job;
  if (old && essence_of(whole) == essence_of(*old) && whole.name == old->name &&
      whole.cluster == old->cluster)
    return Stored::unchanged;
  ledger.db.execute("DELETE FROM imports WHERE run = ?", run.id);
  write_job(ledger.db, run.id, whole);
  extend_run(ledger, run.id, sighting);
  const ImportedJob now = stored().value();
  if (old && essence_of(now) == essence_of(*old)) return Stored::unchanged;
  derivation.note_changed_job(run.id, now);
  return old ? Stored::updated : Stored::joined;
}

Stored store_reading(Ledger& ledger, const Reading& reading, Derivation& derivation) {
  const std::int64_t node = ledger.node_id(reading.node);
  const auto overlapping = [&](const char* sql) {
    return ledger.db.integer(sql, node, reading.gpu, reading.start_ms, reading.end_ms).value_or(0);
  };
  // An earlier import may have had other buckets, of up to an hour.
#define OVERLAPPING                                                                             \
  " FROM readings WHERE node = ?1 AND bucket_ms > ?3 - 3600000 AND bucket_ms < ?4 AND gpu = ?2" \
  " AND end_ms > ?3 AND start_ms < ?4"
  const std::int64_t known_ms = overlapping("SELECT sum(end_ms - start_ms)" OVERLAPPING);
  if (known_ms >= reading.end_ms - reading.start_ms) return Stored::unchanged;
  if (known_ms > 0) overlapping("DELETE" OVERLAPPING);
#undef OVERLAPPING
  ledger.db.execute(
      "INSERT INTO readings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", node, reading.bucket_ms,
      reading.gpu, reading.start_ms, reading.end_ms, reading.gpu_mj,
      name_in(method_names, reading.method), reading.job_id, reading.gpu_model,
      reading.idle_power / units::W,
      reading.host_power ? std::optional(*reading.host_power / units::W) : std::nullopt);
  derivation.note_readings(node);
  return known_ms > 0 ? Stored::updated : Stored::added;
}

}  // namespace joulepod
