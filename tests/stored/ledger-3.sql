PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE ledger (
  identity INTEGER NOT NULL,
  epoch INTEGER NOT NULL,          -- goes up when a period is closed
  longest_row_ms INTEGER NOT NULL  -- bounds the search for rows that reach into a period
, rolled_up_to INTEGER NOT NULL DEFAULT 0, upgrading INTEGER NOT NULL DEFAULT 0);
INSERT INTO ledger VALUES(1825728478607863,3,28800000,4,0);
CREATE TABLE nodes (
  id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE,
  derived_to_ms INTEGER,                     -- no row from an import ends later
  source_ledger INTEGER, source_row INTEGER  -- how far a server has the node's own ledger
, source_digest INTEGER NOT NULL DEFAULT 0, merged INTEGER NOT NULL DEFAULT 0);
INSERT INTO nodes VALUES(1,'node1',NULL,NULL,NULL,0,0);
INSERT INTO nodes VALUES(2,'n1',1719892800000,NULL,NULL,0,0);
CREATE TABLE labels (
  id INTEGER PRIMARY KEY, use TEXT NOT NULL, user TEXT NOT NULL, account TEXT NOT NULL,
  partition TEXT NOT NULL, profile TEXT NOT NULL, gpu_model TEXT NOT NULL,
  gpu_method TEXT NOT NULL, host_method TEXT NOT NULL, simulated INTEGER NOT NULL,
  UNIQUE (user, account, partition, profile, use, gpu_model, gpu_method, host_method, simulated)
);
INSERT INTO labels VALUES(1,'idle','','','','default','NVIDIA H100 80GB HBM3','counter','estimated',1);
INSERT INTO labels VALUES(2,'job','uma','','','default','NVIDIA H100 80GB HBM3','counter','estimated',1);
INSERT INTO labels VALUES(3,'job','ada','lab','','unknown','h100-80gb','estimated','estimated',0);
CREATE TABLE runs (
  id INTEGER PRIMARY KEY, job_id TEXT NOT NULL, cluster TEXT NOT NULL, attempt TEXT,
  start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL,
  user TEXT NOT NULL, account TEXT NOT NULL, partition TEXT NOT NULL, name TEXT NOT NULL
, alias TEXT, state TEXT NOT NULL DEFAULT '', node_list TEXT NOT NULL DEFAULT '', end_confirmed INTEGER NOT NULL DEFAULT 0, settled INTEGER NOT NULL DEFAULT 0, incomplete INTEGER NOT NULL DEFAULT 0, has_unseen INTEGER NOT NULL DEFAULT 0);
INSERT INTO runs VALUES(1,'9','','',1798214350885,1798214352910,'uma','','','',NULL,'','',0,0,0,0);
INSERT INTO runs VALUES(2,'7','',NULL,1719864000000,1719892800000,'ada','lab','','',NULL,'','',0,0,0,0);
CREATE TABLE stays (
  id INTEGER PRIMARY KEY, run INTEGER NOT NULL, node INTEGER NOT NULL,
  start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL,
  finished INTEGER NOT NULL, end_estimated INTEGER NOT NULL, gpus REAL NOT NULL, notes TEXT NOT NULL, estimate TEXT NOT NULL DEFAULT 'null', known_as TEXT NOT NULL DEFAULT '', lost INTEGER NOT NULL DEFAULT 0, gpu_w REAL NOT NULL DEFAULT 0, host_w REAL NOT NULL DEFAULT 0,
  UNIQUE (run, node, start_ms)
);
INSERT INTO stays VALUES(1,1,1,1798214350885,1798214352910,1,0,1.0,'[]','{"start":"2026-12-25T16:00:00Z","duration_s":60.0,"duration_s_low":50.0,"duration_s_high":70.0,"it_energy_j":5000.0,"facility_energy_j":6000.0,"carbon_kg":0.001,"gpus":1,"gpu":"h100-80gb","profile":"default","calibrated":false,"run":""}','',0,0.0,0.0);
CREATE TABLE imports (
  run INTEGER PRIMARY KEY, alias TEXT, state TEXT NOT NULL, dated INTEGER NOT NULL,
  start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL, submit_ms INTEGER, time_limit_ms INTEGER,
  node_list TEXT NOT NULL, gpus REAL NOT NULL, gpu_model TEXT NOT NULL,
  gpu_w REAL NOT NULL, host_w REAL NOT NULL, energy_mj INTEGER
);
INSERT INTO imports VALUES(2,NULL,'COMPLETED',1,1719864000000,1719892800000,NULL,NULL,'n1',8.0,'h100-80gb',568.95999999999958161,225.0,NULL);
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
INSERT INTO usage VALUES(1,1798214348740,1798214350885,1,1,NULL,17160,1169259,3861000,0,0,1,NULL,NULL,3339151234121863,1);
INSERT INTO usage VALUES(2,1798214350886,1798214352911,2,1,1,2025,137700,455625,0,0,1,NULL,1,3339151234121863,2);
INSERT INTO usage VALUES(3,1798214350886,1798214352911,1,1,NULL,14175,963900,3189375,0,0,1,NULL,NULL,3339151234121863,3);
INSERT INTO usage VALUES(4,1719864000000,1719892800000,3,2,2,230400000,131088384000,51840000000,0,NULL,1,NULL,NULL,NULL,NULL);
CREATE TABLE closures (
  start_ms INTEGER PRIMARY KEY, end_ms INTEGER NOT NULL, epoch INTEGER NOT NULL,
  closed_ms INTEGER NOT NULL, closed_by TEXT NOT NULL, factors TEXT NOT NULL
);
INSERT INTO closures VALUES(1719864000000,1719892800000,2,1798569122000,'root','{"sources":{"site":"100g/kWh","grid":"a constant 100g/kWh","typical_grid":null,"basis":"unstated","cooling":"a fixed PUE of 1.2","price":null,"currency":null,"embodied":"NVIDIA''s cradle-to-gate figures for the GPU baseboard alone, over 5 years"},"stretches":[{"start":"2024-07-01T20:00:00Z","pue":1.2,"distribution_share":null,"carbon_g_per_kwh":100.0,"water_l_per_it_kwh":null,"price_per_kwh":null,"typical":false}],"end":"2024-07-02T04:00:00Z","contracts":null,"embodied_kg_per_gpu_hour":{"NVIDIA H100 80GB HBM3":0.0037417294090805386,"h100-80gb":0.0037417294090805386}}');
CREATE TABLE node_aliases (name TEXT PRIMARY KEY, node INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE rollups (id INTEGER PRIMARY KEY, groups BLOB NOT NULL);
INSERT INTO rollups VALUES(333950484482,X'000604020080c0ee6d8080e8abe80380c09e8fc1010000028088d54480e8dd0d80c086bba905');
INSERT INTO rollups VALUES(333967261698,X'000604020080c0ee6d8080e8abe80380c09e8fc1010000020080e8dd0d80c086bba905');
INSERT INTO rollups VALUES(349167419393,X'0602000200cee903ceb284028ed2dc0600000488fff036c221e685e60402ef01ef866b0604020200d21fc8e71092cf37000002cca0f136d21fdab648');
CREATE TABLE metered (
  stream INTEGER NOT NULL, node INTEGER NOT NULL, start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL,
  PRIMARY KEY (stream, node, start_ms)
) WITHOUT ROWID;
INSERT INTO metered VALUES(3339151234121863,1,1798214348740,1798214352911);
CREATE TABLE reopenings (
  start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL, epoch INTEGER NOT NULL,
  factors TEXT NOT NULL, record TEXT NOT NULL
);
INSERT INTO reopenings VALUES(1719864000000,1719892800000,1,'{"sources":{"site":"100g/kWh","grid":"a constant 100g/kWh","typical_grid":null,"basis":"unstated","cooling":"a fixed PUE of 1.2","price":null,"currency":null,"embodied":"NVIDIA''s cradle-to-gate figures for the GPU baseboard alone, over 5 years"},"stretches":[{"start":"2024-07-01T20:00:00Z","pue":1.2,"distribution_share":null,"carbon_g_per_kwh":100.0,"water_l_per_it_kwh":null,"price_per_kwh":null,"typical":false}],"end":"2024-07-02T04:00:00Z","contracts":null,"embodied_kg_per_gpu_hour":{"NVIDIA H100 80GB HBM3":0.0037417294090805386,"h100-80gb":0.0037417294090805386}}','{"from":"2024-07-01T20:00:00Z","to":"2024-07-02T04:00:00Z","closed_at":"2026-12-29T18:32:02Z","closed_by":"root","reopened_at":"2026-12-29T18:32:02Z","reopened_by":"root","reason":"a sample","filed":{"jobs":1,"gpu_hours":64.0,"it_energy_kwh":50.81344,"facility_energy_kwh":60.976128,"carbon_kg":6.097612799999999,"market_carbon_kg":null,"embodied_carbon_kg":0.23947068218115447,"water_l":null,"cost":null},"filed_by_account":{"lab":{"jobs":1,"gpu_hours":64.0,"it_energy_kwh":50.81344,"facility_energy_kwh":60.976128,"carbon_kg":6.097612799999999,"market_carbon_kg":null,"embodied_carbon_kg":0.23947068218115447,"water_l":null,"cost":null}}}');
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
);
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
COMMIT;
PRAGMA application_id = 1246776391; PRAGMA user_version = 3;
