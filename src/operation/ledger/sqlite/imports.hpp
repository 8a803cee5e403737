#pragma once

#include "operation/ledger/gpu_hosts.hpp"
#include "operation/ledger/imported_usage.hpp"
#include "operation/ledger/sqlite/tables.hpp"

namespace joulepod {

#define IMPORTED_JOB_QUERY                                      \
  "SELECT i.*, cluster, job_id, name, user, account, partition" \
  " FROM imports i JOIN runs r ON r.id = i.run"
ImportedJob imported_job_in(const Rows& rows);
std::optional<ImportedJob> imported_job_of(Database& db, std::int64_t attempt);

#define READING_QUERY \
  "SELECT readings.*, n.name AS node_name FROM readings JOIN nodes n ON n.id = node"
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
