#pragma once

#include "operation/ledger/gpu_hosts.hpp"
#include "operation/ledger/imported_usage.hpp"
#include "operation/ledger/sqlite/tables.hpp"

namespace joulepod {

#define IMPORTED_JOB_QUERY                                                                        \
  "SELECT run, cluster, job_id, i.alias, name, user, account, partition, i.state, dated,"         \
  " i.start_ms, i.end_ms, submit_ms, time_limit_ms, i.node_list, gpus, gpu_model, gpu_w, host_w," \
  " energy_mj FROM imports i JOIN runs r ON r.id = i.run"
/// The run's id is in column 0.
ImportedJob imported_job_in(const Rows& rows);
std::optional<ImportedJob> imported_job_of(Database& db, std::int64_t run);

#define READING_QUERY                                                                         \
  "SELECT name, bucket_ms, gpu, start_ms, end_ms, gpu_mj, method, job_id, gpu_model, idle_w," \
  " host_w FROM readings JOIN nodes n ON n.id = node"
Reading reading_in(const Rows& rows);

class Derivation;

// Inside `write`.
Stored store_job(LedgerTables& ledger, const ImportedJob& job, Derivation& derivation);
Stored store_reading(LedgerTables& ledger, const Reading& reading, Derivation& derivation);
void move_readings(LedgerTables& ledger, const GpuHost& host, const GpuPlace& to,
                   Derivation& derivation);
void replace_gpu_hosts(LedgerTables& ledger, const std::vector<GpuHost>& hosts);

std::vector<GpuHost> stored_gpu_hosts(LedgerTables& ledger);
std::set<std::string> cluster_node_names(LedgerTables& ledger);

}  // namespace joulepod
