#include "operation/ledger/sqlite/tables.hpp"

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

// upgrade.cpp fills the roll-ups and the metered spans afterwards, in steps.
constexpr const char* ledger_version_3 = R"sql(
ALTER TABLE ledger ADD COLUMN rolled_up_to INTEGER NOT NULL DEFAULT 0;  -- the id of a usage row
ALTER TABLE ledger ADD COLUMN upgrading INTEGER NOT NULL DEFAULT 0;
UPDATE ledger SET upgrading = EXISTS (SELECT 1 FROM usage);

ALTER TABLE nodes DROP COLUMN metered_from_ms;
ALTER TABLE nodes DROP COLUMN metered_to_ms;
ALTER TABLE nodes ADD COLUMN source_digest INTEGER NOT NULL DEFAULT 0;
ALTER TABLE nodes ADD COLUMN merged INTEGER NOT NULL DEFAULT 0;  -- it came with another ledger
CREATE TABLE node_aliases (name TEXT PRIMARY KEY, node INTEGER NOT NULL) WITHOUT ROWID;

ALTER TABLE runs ADD COLUMN alias TEXT;
ALTER TABLE runs ADD COLUMN state TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN node_list TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN end_confirmed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN settled INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN incomplete INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN has_unseen INTEGER NOT NULL DEFAULT 0;
UPDATE runs SET incomplete = 1 WHERE id IN (SELECT run FROM stays WHERE NOT finished);
CREATE INDEX runs_by_alias ON runs (alias) WHERE alias IS NOT NULL;
CREATE INDEX incomplete_runs ON runs (id) WHERE incomplete;

ALTER TABLE stays ADD COLUMN known_as TEXT NOT NULL DEFAULT '';
ALTER TABLE stays ADD COLUMN lost INTEGER NOT NULL DEFAULT 0;
ALTER TABLE stays ADD COLUMN gpu_w REAL NOT NULL DEFAULT 0;
ALTER TABLE stays ADD COLUMN host_w REAL NOT NULL DEFAULT 0;
CREATE INDEX running_stays ON stays (node) WHERE NOT finished AND NOT lost;

CREATE INDEX long_usage ON usage (end_ms, start_ms) WHERE end_ms - start_ms > 1200000;
CREATE TABLE rollups (id INTEGER PRIMARY KEY, groups BLOB NOT NULL);
CREATE TABLE metered (
  stream INTEGER NOT NULL, node INTEGER NOT NULL, start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL,
  PRIMARY KEY (stream, node, start_ms)
) WITHOUT ROWID;
CREATE INDEX metered_by_node ON metered (node, start_ms);

CREATE TABLE reopenings (
  start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL, epoch INTEGER NOT NULL,
  factors TEXT NOT NULL, record TEXT NOT NULL
);

CREATE TABLE pruned_days (day INTEGER PRIMARY KEY, done INTEGER NOT NULL);
CREATE TABLE pruned_runs (
  run INTEGER NOT NULL, rollup INTEGER NOT NULL, PRIMARY KEY (run, rollup)
) WITHOUT ROWID;
CREATE TABLE pruned_streams (
  stream INTEGER PRIMARY KEY, last_sequence INTEGER NOT NULL, end_ms INTEGER NOT NULL
);

CREATE TABLE gpu_hosts (  -- where imported readings of a GPU are stored; the order of rows counts
  uuid TEXT NOT NULL, instance TEXT NOT NULL, node TEXT NOT NULL, gpu TEXT NOT NULL,
  start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL
)
)sql";

// A table's unique key cannot be altered, so the labels are copied. They keep their ids.
constexpr const char* ledger_version_4 = R"sql(
ALTER TABLE labels RENAME TO old_labels;
CREATE TABLE labels (
  id INTEGER PRIMARY KEY, use TEXT NOT NULL, user TEXT NOT NULL, account TEXT NOT NULL,
  partition TEXT NOT NULL, profile TEXT NOT NULL, gpu_model TEXT NOT NULL,
  gpu_method TEXT NOT NULL, host_method TEXT NOT NULL, simulated INTEGER NOT NULL,
  activity TEXT NOT NULL DEFAULT 'unknown',
  UNIQUE (user, account, partition, profile, use, gpu_model, gpu_method, host_method, simulated, activity)
);
INSERT INTO labels SELECT *, 'unknown' FROM old_labels;
DROP TABLE old_labels;
ALTER TABLE stays ADD COLUMN gpu_use TEXT NOT NULL DEFAULT '[]';
ALTER TABLE readings ADD COLUMN working_ms INTEGER NOT NULL DEFAULT 0;
ALTER TABLE readings ADD COLUMN working_mj INTEGER NOT NULL DEFAULT 0;
ALTER TABLE readings ADD COLUMN idle_ms INTEGER NOT NULL DEFAULT 0;
ALTER TABLE readings ADD COLUMN idle_mj INTEGER NOT NULL DEFAULT 0;
ALTER TABLE readings ADD COLUMN empty_ms INTEGER NOT NULL DEFAULT 0;
ALTER TABLE readings ADD COLUMN empty_mj INTEGER NOT NULL DEFAULT 0;
ALTER TABLE readings ADD COLUMN hung_ms INTEGER NOT NULL DEFAULT 0;
ALTER TABLE readings ADD COLUMN hung_mj INTEGER NOT NULL DEFAULT 0
)sql";

// `savings` has the parts of `stays.saving` again, so that a period's are quick to add up, and a
// closed period keeps those that it had.
constexpr const char* ledger_version_5 = R"sql(
ALTER TABLE runs ADD COLUMN deferred_ms INTEGER;     -- how long it was held back for a cleaner grid
ALTER TABLE runs ADD COLUMN deferred_added INTEGER;  -- the epoch in which that was learnt
CREATE INDEX deferred_runs ON runs (end_ms) WHERE deferred_ms IS NOT NULL;
ALTER TABLE ledger ADD COLUMN longest_saving_ms INTEGER NOT NULL DEFAULT 0;  -- bounds a search
ALTER TABLE stays ADD COLUMN saving TEXT;
CREATE TABLE savings (
  id INTEGER PRIMARY KEY, stay INTEGER NOT NULL, start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL,
  lever TEXT,  -- null for an experiment that was too short
  basis TEXT NOT NULL, profile TEXT NOT NULL, simulated INTEGER NOT NULL, used_j REAL NOT NULL,
  saved_j REAL NOT NULL, saved_noise_j REAL NOT NULL, saved_below_j REAL NOT NULL, saved_above_j REAL NOT NULL,
  lost_s REAL NOT NULL, lost_noise_s REAL NOT NULL, lost_below_s REAL NOT NULL, lost_above_s REAL NOT NULL,
  added INTEGER NOT NULL, removed INTEGER
);
CREATE INDEX savings_by_stay ON savings (stay);
CREATE INDEX savings_by_end ON savings (end_ms)
)sql";

constexpr const char* ledger_version_6 = R"sql(
CREATE TABLE sleeps (  -- what nodes saved while power saving had them off; their usage is in `usage`
  node INTEGER NOT NULL, start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL, idle_w REAL NOT NULL,
  standby_w REAL,  -- null while it shuts down or boots
  simulated INTEGER NOT NULL, added INTEGER NOT NULL
);
CREATE INDEX sleeps_by_end ON sleeps (end_ms, node)
)sql";

constexpr const char* ledger_version_7 = R"sql(
CREATE TABLE meters (
  id INTEGER PRIMARY KEY, level TEXT NOT NULL,
  name TEXT NOT NULL, nodes TEXT NOT NULL,  -- of its group; both are empty for the whole site
  longest_ms INTEGER NOT NULL,              -- bounds the search for readings that reach into a period
  UNIQUE (level, name, nodes)
);
CREATE TABLE meter_readings (
  id INTEGER PRIMARY KEY, meter INTEGER NOT NULL, start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL,
  mj INTEGER NOT NULL, added INTEGER NOT NULL, removed INTEGER
);
CREATE INDEX meter_readings_by_start ON meter_readings (meter, start_ms);

CREATE TABLE node_clusters (node INTEGER NOT NULL, cluster TEXT NOT NULL, UNIQUE (node, cluster));
INSERT INTO node_clusters SELECT DISTINCT node, cluster FROM (
  SELECT node, run FROM stays
  UNION ALL SELECT node, run FROM imports CROSS JOIN usage USING (run)
) JOIN runs r ON r.id = run JOIN nodes n ON n.id = node
WHERE cluster NOT IN ('', 'local') AND n.name != '(unknown)';

ALTER TABLE closures ADD COLUMN timezone TEXT NOT NULL DEFAULT 'UTC';
ALTER TABLE closures ADD COLUMN groupings TEXT;  -- null unless a server closed it
ALTER TABLE stays ADD COLUMN steps REAL;
ALTER TABLE stays ADD COLUMN tokens REAL
)sql";

}  // namespace

const Schema& ledger_schema() {
  static const Schema schema{
      "ledger",
      0x4a504c47,
      {ledger_version_1, ledger_version_2, ledger_version_3, ledger_version_4, ledger_version_5,
       ledger_version_6, ledger_version_7}};
  return schema;
}

}  // namespace joulepod
