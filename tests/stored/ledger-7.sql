BEGIN TRANSACTION;
CREATE TABLE closures (
  start_ms INTEGER PRIMARY KEY, end_ms INTEGER NOT NULL, epoch INTEGER NOT NULL,
  closed_ms INTEGER NOT NULL, closed_by TEXT NOT NULL, factors TEXT NOT NULL
, timezone TEXT NOT NULL DEFAULT 'UTC', groupings TEXT);
INSERT INTO "closures" VALUES(1719784800000,1719871200000,1,1798767544000,'root','{"sources":{"site":"100g/kWh","grid":"a constant 100g/kWh","typical_grid":null,"basis":"unstated","cooling":"a fixed PUE of 1.2","price":"the time-of-day rates of the site''s tariff","currency":"EUR","embodied":"NVIDIA''s cradle-to-gate figures for the GPU baseboard alone, over 5 years"},"stretches":[{"start":"2024-06-30T22:00:00Z","pue":1.2,"distribution_share":null,"carbon_g_per_kwh":100.0,"water_l_per_it_kwh":null,"price_per_kwh":0.19999999999999998,"typical":false}],"end":"2024-07-01T22:00:00Z","contracts":null,"embodied_kg_per_gpu_hour":{"h100-80gb":0.0037417294090805386},"demand_charges":[{"name":"peak","per_kw":10.0,"window_s":3600.0,"seasons":[{"first":101,"last":1231}],"weekdays":127,"hours":[{"from_s":0.0,"to_s":86400.0}],"holidays":[]}],"demand_timezone":"Europe/Berlin"}','Europe/Berlin',NULL);
CREATE TABLE gpu_hosts (  -- where imported readings of a GPU are stored; the order of rows counts
  uuid TEXT NOT NULL, instance TEXT NOT NULL, node TEXT NOT NULL, gpu TEXT NOT NULL,
  start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL
);
CREATE TABLE imports (
  run INTEGER PRIMARY KEY, alias TEXT, state TEXT NOT NULL, dated INTEGER NOT NULL,
  start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL, submit_ms INTEGER, time_limit_ms INTEGER,
  node_list TEXT NOT NULL, gpus REAL NOT NULL, gpu_model TEXT NOT NULL,
  gpu_w REAL NOT NULL, host_w REAL NOT NULL, energy_mj INTEGER
);
INSERT INTO "imports" VALUES(1,NULL,'',1,1719792000000,1719799200000,NULL,NULL,'dgx001',8.0,'h100-80gb',567.595,225.0,36000000000);
INSERT INTO "imports" VALUES(2,NULL,'',1,1719795600000,1719799200000,NULL,NULL,'dgx001',8.0,'h100-80gb',567.595,225.0,18000000000);
CREATE TABLE labels (
  id INTEGER PRIMARY KEY, use TEXT NOT NULL, user TEXT NOT NULL, account TEXT NOT NULL,
  partition TEXT NOT NULL, profile TEXT NOT NULL, gpu_model TEXT NOT NULL,
  gpu_method TEXT NOT NULL, host_method TEXT NOT NULL, simulated INTEGER NOT NULL,
  activity TEXT NOT NULL DEFAULT 'unknown',
  UNIQUE (user, account, partition, profile, use, gpu_model, gpu_method, host_method, simulated, activity)
);
INSERT INTO "labels" VALUES(1,'job','ada','lab','','unknown','h100-80gb','slurm','slurm',0,'unknown');
INSERT INTO "labels" VALUES(2,'job','bo','lab','','unknown','h100-80gb','slurm','slurm',0,'unknown');
CREATE TABLE ledger (
  identity INTEGER NOT NULL,
  epoch INTEGER NOT NULL,          -- goes up when a period is closed
  longest_row_ms INTEGER NOT NULL  -- bounds the search for rows that reach into a period
, rolled_up_to INTEGER NOT NULL DEFAULT 0, upgrading INTEGER NOT NULL DEFAULT 0, longest_saving_ms INTEGER NOT NULL DEFAULT 0);
INSERT INTO "ledger" VALUES(1967399433661627,2,7200000,2,0,0);
CREATE TABLE meter_readings (
  id INTEGER PRIMARY KEY, meter INTEGER NOT NULL, start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL,
  mj INTEGER NOT NULL, added INTEGER NOT NULL, removed INTEGER
);
INSERT INTO "meter_readings" VALUES(1,1,1719792000000,1719795600000,28800000000,1,NULL);
INSERT INTO "meter_readings" VALUES(2,1,1719795600000,1719799200000,43200000000,1,NULL);
INSERT INTO "meter_readings" VALUES(3,2,1719792000000,1719795600000,43200000000,1,2);
INSERT INTO "meter_readings" VALUES(4,2,1719795600000,1719799200000,54000000000,1,2);
INSERT INTO "meter_readings" VALUES(5,2,1719792000000,1719795600000,57600000000,2,NULL);
INSERT INTO "meter_readings" VALUES(6,2,1719795600000,1719799200000,86400000000,2,NULL);
CREATE TABLE metered (
  stream INTEGER NOT NULL, node INTEGER NOT NULL, start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL,
  PRIMARY KEY (stream, node, start_ms)
) WITHOUT ROWID;
CREATE TABLE meters (
  id INTEGER PRIMARY KEY, level TEXT NOT NULL,
  name TEXT NOT NULL, nodes TEXT NOT NULL,  -- of its group; both are empty for the whole site
  longest_ms INTEGER NOT NULL,              -- bounds the search for readings that reach into a period
  UNIQUE (level, name, nodes)
);
INSERT INTO "meters" VALUES(1,'it','','',3600000);
INSERT INTO "meters" VALUES(2,'facility','','',3600000);
CREATE TABLE node_aliases (name TEXT PRIMARY KEY, node INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE node_clusters (node INTEGER NOT NULL, cluster TEXT NOT NULL, UNIQUE (node, cluster));
INSERT INTO "node_clusters" VALUES(1,'alpha');
INSERT INTO "node_clusters" VALUES(2,'beta');
CREATE TABLE nodes (
  id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE,
  derived_to_ms INTEGER,                     -- no row from an import ends later
  source_ledger INTEGER, source_row INTEGER  -- how far a server has the node's own ledger
, source_digest INTEGER NOT NULL DEFAULT 0, merged INTEGER NOT NULL DEFAULT 0);
INSERT INTO "nodes" VALUES(1,'dgx001',1719799200000,NULL,NULL,0,0);
INSERT INTO "nodes" VALUES(2,'beta/dgx001',1719799200000,NULL,NULL,0,0);
CREATE TABLE pruned_days (day INTEGER PRIMARY KEY, done INTEGER NOT NULL);
CREATE TABLE pruned_runs (
  run INTEGER NOT NULL, rollup INTEGER NOT NULL, PRIMARY KEY (run, rollup)
) WITHOUT ROWID;
CREATE TABLE pruned_streams (
  stream INTEGER PRIMARY KEY, last_sequence INTEGER NOT NULL, end_ms INTEGER NOT NULL
);
CREATE TABLE readings (
  node INTEGER NOT NULL, bucket_ms INTEGER NOT NULL, gpu TEXT NOT NULL,
  start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL, gpu_mj INTEGER NOT NULL, method TEXT NOT NULL,
  job_id TEXT NOT NULL, gpu_model TEXT NOT NULL, idle_w REAL NOT NULL, host_w REAL, working_ms INTEGER NOT NULL DEFAULT 0, working_mj INTEGER NOT NULL DEFAULT 0, idle_ms INTEGER NOT NULL DEFAULT 0, idle_mj INTEGER NOT NULL DEFAULT 0, empty_ms INTEGER NOT NULL DEFAULT 0, empty_mj INTEGER NOT NULL DEFAULT 0, hung_ms INTEGER NOT NULL DEFAULT 0, hung_mj INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (node, bucket_ms, gpu, start_ms)
) WITHOUT ROWID;
CREATE TABLE reopenings (
  start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL, epoch INTEGER NOT NULL,
  factors TEXT NOT NULL, record TEXT NOT NULL
);
CREATE TABLE rollups (id INTEGER PRIMARY KEY, groups BLOB NOT NULL);
INSERT INTO "rollups" VALUES(333950484481,X'000202020080A0F736928A8E8AC001EE9595924CEE9595924C00020080F4EE0680A0A39C8C02');
INSERT INTO "rollups" VALUES(333950484482,X'000404020080D0BB1B8885878560F8CA8A8926F8CA8A8926000280BAB70380BAB70380D0918E8601');
CREATE TABLE runs (
  id INTEGER PRIMARY KEY, job_id TEXT NOT NULL, cluster TEXT NOT NULL, attempt TEXT,
  start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL,
  user TEXT NOT NULL, account TEXT NOT NULL, partition TEXT NOT NULL, name TEXT NOT NULL
, alias TEXT, state TEXT NOT NULL DEFAULT '', node_list TEXT NOT NULL DEFAULT '', end_confirmed INTEGER NOT NULL DEFAULT 0, settled INTEGER NOT NULL DEFAULT 0, incomplete INTEGER NOT NULL DEFAULT 0, has_unseen INTEGER NOT NULL DEFAULT 0, deferred_ms INTEGER, deferred_added INTEGER);
INSERT INTO "runs" VALUES(1,'1','alpha',NULL,1719792000000,1719799200000,'ada','lab','','',NULL,'','',0,0,0,0,NULL,NULL);
INSERT INTO "runs" VALUES(2,'1','beta',NULL,1719795600000,1719799200000,'bo','lab','','',NULL,'','',0,0,0,0,NULL,NULL);
CREATE TABLE savings (
  id INTEGER PRIMARY KEY, stay INTEGER NOT NULL, start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL,
  lever TEXT,  -- null for an experiment that was too short
  basis TEXT NOT NULL, profile TEXT NOT NULL, simulated INTEGER NOT NULL, used_j REAL NOT NULL,
  saved_j REAL NOT NULL, saved_noise_j REAL NOT NULL, saved_below_j REAL NOT NULL, saved_above_j REAL NOT NULL,
  lost_s REAL NOT NULL, lost_noise_s REAL NOT NULL, lost_below_s REAL NOT NULL, lost_above_s REAL NOT NULL,
  added INTEGER NOT NULL, removed INTEGER
);
CREATE TABLE sleeps (  -- what nodes saved while power saving had them off; their usage is in `usage`
  node INTEGER NOT NULL, start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL, idle_w REAL NOT NULL,
  standby_w REAL,  -- null while it shuts down or boots
  simulated INTEGER NOT NULL, added INTEGER NOT NULL
);
CREATE TABLE stays (
  id INTEGER PRIMARY KEY, run INTEGER NOT NULL, node INTEGER NOT NULL,
  start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL,
  finished INTEGER NOT NULL, end_estimated INTEGER NOT NULL, gpus REAL NOT NULL, notes TEXT NOT NULL, estimate TEXT NOT NULL DEFAULT 'null', known_as TEXT NOT NULL DEFAULT '', lost INTEGER NOT NULL DEFAULT 0, gpu_w REAL NOT NULL DEFAULT 0, host_w REAL NOT NULL DEFAULT 0, gpu_use TEXT NOT NULL DEFAULT '[]', saving TEXT, steps REAL, tokens REAL,
  UNIQUE (run, node, start_ms)
);
CREATE TABLE usage (
  id INTEGER PRIMARY KEY, start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL,
  label INTEGER NOT NULL, node INTEGER NOT NULL, run INTEGER,
  gpu_ms INTEGER NOT NULL, gpu_mj INTEGER NOT NULL, host_mj INTEGER NOT NULL,
  host_measured_mj INTEGER NOT NULL, throttled_ms INTEGER,
  added INTEGER NOT NULL, removed INTEGER,         -- the epochs in which the row counts
  stay INTEGER, stream INTEGER, sequence INTEGER   -- null for a row derived from an import
);
INSERT INTO "usage" VALUES(1,1719792000000,1719799200000,1,1,1,57600000,25780404873,10219595127,10219595127,NULL,1,NULL,NULL,NULL,NULL);
INSERT INTO "usage" VALUES(2,1719795600000,1719799200000,2,2,2,28800000,12890202436,5109797564,5109797564,NULL,1,NULL,NULL,NULL,NULL);
CREATE INDEX runs_by_job ON runs (job_id);
CREATE INDEX runs_by_start ON runs (start_ms);
CREATE INDEX imports_by_alias ON imports (alias) WHERE alias IS NOT NULL;
CREATE INDEX usage_by_start ON usage (start_ms);
CREATE INDEX usage_by_run ON usage (run) WHERE run IS NOT NULL;
CREATE UNIQUE INDEX usage_once ON usage (node, stream, sequence) WHERE stream IS NOT NULL;
CREATE INDEX runs_by_alias ON runs (alias) WHERE alias IS NOT NULL;
CREATE INDEX incomplete_runs ON runs (id) WHERE incomplete;
CREATE INDEX running_stays ON stays (node) WHERE NOT finished AND NOT lost;
CREATE INDEX long_usage ON usage (end_ms, start_ms) WHERE end_ms - start_ms > 1200000;
CREATE INDEX metered_by_node ON metered (node, start_ms);
CREATE INDEX deferred_runs ON runs (end_ms) WHERE deferred_ms IS NOT NULL;
CREATE INDEX savings_by_stay ON savings (stay);
CREATE INDEX savings_by_end ON savings (end_ms)
;
CREATE INDEX sleeps_by_end ON sleeps (end_ms, node)
;
CREATE INDEX meter_readings_by_start ON meter_readings (meter, start_ms);
COMMIT;
PRAGMA application_id = 1246776391;
PRAGMA user_version = 7;
