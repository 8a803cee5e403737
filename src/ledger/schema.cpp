#include "ledger/ledger.hpp"

namespace joulepod {
namespace {

// Times are milliseconds since 1970 in UTC. docs/ledger.md explains the tables.
constexpr const char* ledger_version_1 = R"sql(
CREATE TABLE ledger (
  identity INTEGER NOT NULL,
  epoch INTEGER NOT NULL,          -- goes up when a period is closed
  longest_row_ms INTEGER NOT NULL  -- bounds the search for rows that reach into a period
);
INSERT INTO ledger VALUES (abs(random() >> 12), 1, 0);

CREATE TABLE nodes (
  id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE,
  metered_from_ms INTEGER, metered_to_ms INTEGER,
  derived_to_ms INTEGER,                     -- no row from an import ends later
  source_ledger INTEGER, source_row INTEGER  -- how far a server has the node's own ledger
);

CREATE TABLE labels (
  id INTEGER PRIMARY KEY, use TEXT NOT NULL, user TEXT NOT NULL, account TEXT NOT NULL,
  partition TEXT NOT NULL, profile TEXT NOT NULL, gpu_model TEXT NOT NULL,
  gpu_method TEXT NOT NULL, host_method TEXT NOT NULL, simulated INTEGER NOT NULL,
  UNIQUE (user, account, partition, profile, use, gpu_model, gpu_method, host_method, simulated)
);

CREATE TABLE runs (
  id INTEGER PRIMARY KEY, job_id TEXT NOT NULL, cluster TEXT NOT NULL, attempt TEXT,
  start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL,
  user TEXT NOT NULL, account TEXT NOT NULL, partition TEXT NOT NULL, name TEXT NOT NULL
);
CREATE INDEX runs_by_job ON runs (job_id);
CREATE INDEX runs_by_start ON runs (start_ms);

CREATE TABLE stays (
  id INTEGER PRIMARY KEY, run INTEGER NOT NULL, node INTEGER NOT NULL,
  start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL,
  finished INTEGER NOT NULL, end_estimated INTEGER NOT NULL, gpus REAL NOT NULL, notes TEXT NOT NULL,
  UNIQUE (run, node, start_ms)
);

CREATE TABLE imports (
  run INTEGER PRIMARY KEY, alias TEXT, state TEXT NOT NULL, dated INTEGER NOT NULL,
  start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL, submit_ms INTEGER, time_limit_ms INTEGER,
  node_list TEXT NOT NULL, gpus REAL NOT NULL, gpu_model TEXT NOT NULL,
  gpu_w REAL NOT NULL, host_w REAL NOT NULL, energy_mj INTEGER
);
CREATE INDEX imports_by_alias ON imports (alias) WHERE alias IS NOT NULL;

CREATE TABLE readings (
  node INTEGER NOT NULL, bucket_ms INTEGER NOT NULL, gpu TEXT NOT NULL,
  start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL, gpu_mj INTEGER NOT NULL, method TEXT NOT NULL,
  job_id TEXT NOT NULL, gpu_model TEXT NOT NULL, idle_w REAL NOT NULL, host_w REAL,
  PRIMARY KEY (node, bucket_ms, gpu, start_ms)
) WITHOUT ROWID;

CREATE TABLE usage (
  id INTEGER PRIMARY KEY, start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL,
  label INTEGER NOT NULL, node INTEGER NOT NULL, run INTEGER,
  gpu_ms INTEGER NOT NULL, gpu_mj INTEGER NOT NULL, host_mj INTEGER NOT NULL,
  host_measured_mj INTEGER NOT NULL, throttled_ms INTEGER,
  added INTEGER NOT NULL, removed INTEGER,         -- the epochs in which the row counts
  stay INTEGER, stream INTEGER, sequence INTEGER   -- null for a row derived from an import
);
CREATE INDEX usage_by_start ON usage (start_ms);
CREATE INDEX usage_by_run ON usage (run) WHERE run IS NOT NULL;
CREATE UNIQUE INDEX usage_once ON usage (node, stream, sequence) WHERE stream IS NOT NULL;

CREATE TABLE closures (
  start_ms INTEGER PRIMARY KEY, end_ms INTEGER NOT NULL, epoch INTEGER NOT NULL,
  closed_ms INTEGER NOT NULL, closed_by TEXT NOT NULL, factors TEXT NOT NULL
)
)sql";

constexpr const char* ledger_version_2 =
    "ALTER TABLE stays ADD COLUMN estimate TEXT NOT NULL DEFAULT 'null'";

constexpr const char* ledger_version_3 = R"sql(
CREATE TABLE gpu_hosts (  -- where imported readings of a GPU are stored; the order of rows counts
  uuid TEXT NOT NULL, instance TEXT NOT NULL, node TEXT NOT NULL, gpu TEXT NOT NULL,
  start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL
)
)sql";

}  // namespace

const Schema& ledger_schema() {
  static const Schema schema{
      "ledger", 0x4a504c47, {ledger_version_1, ledger_version_2, ledger_version_3}};
  return schema;
}

}  // namespace joulepod
