PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE ledger (
  identity INTEGER NOT NULL,
  epoch INTEGER NOT NULL,          -- goes up when a period is closed
  longest_row_ms INTEGER NOT NULL  -- bounds the search for rows that reach into a period
);
INSERT INTO ledger VALUES(2032910625308411,2,7200000);
CREATE TABLE nodes (
  id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE,
  metered_from_ms INTEGER, metered_to_ms INTEGER,
  derived_to_ms INTEGER,                     -- no row from an import ends later
  source_ledger INTEGER, source_row INTEGER  -- how far a server has the node's own ledger
);
INSERT INTO nodes VALUES(1,'node1',1798203958791,1798203959844,NULL,NULL,NULL);
INSERT INTO nodes VALUES(2,'node2',NULL,NULL,1719799200000,NULL,NULL);
CREATE TABLE labels (
  id INTEGER PRIMARY KEY, use TEXT NOT NULL, user TEXT NOT NULL, account TEXT NOT NULL,
  partition TEXT NOT NULL, profile TEXT NOT NULL, gpu_model TEXT NOT NULL,
  gpu_method TEXT NOT NULL, host_method TEXT NOT NULL, simulated INTEGER NOT NULL,
  UNIQUE (user, account, partition, profile, use, gpu_model, gpu_method, host_method, simulated)
);
INSERT INTO labels VALUES(1,'job','uma','lab','gpu','max-q-training','NVIDIA H100 80GB HBM3','counter','estimated',1);
INSERT INTO labels VALUES(2,'idle','','','','default','NVIDIA H100 80GB HBM3','counter','estimated',1);
INSERT INTO labels VALUES(3,'job','ada','','gpu','unknown','h100-80gb','estimated','estimated',0);
INSERT INTO labels VALUES(4,'job','ada','','gpu','unknown','NVIDIA H100','integrated','estimated',0);
CREATE TABLE runs (
  id INTEGER PRIMARY KEY, job_id TEXT NOT NULL, cluster TEXT NOT NULL, attempt TEXT,
  start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL,
  user TEXT NOT NULL, account TEXT NOT NULL, partition TEXT NOT NULL, name TEXT NOT NULL
);
INSERT INTO runs VALUES(1,'1','pod','0',1798203958791,1798203959844,'uma','lab','gpu','');
INSERT INTO runs VALUES(2,'7','',NULL,1719792000000,1719799200000,'ada','','gpu','');
CREATE TABLE stays (
  id INTEGER PRIMARY KEY, run INTEGER NOT NULL, node INTEGER NOT NULL,
  start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL,
  finished INTEGER NOT NULL, end_estimated INTEGER NOT NULL, gpus REAL NOT NULL, notes TEXT NOT NULL,
  UNIQUE (run, node, start_ms)
);
INSERT INTO stays VALUES(1,1,1,1798203958791,1798203959844,1,0,1.0,'[]');
CREATE TABLE imports (
  run INTEGER PRIMARY KEY, alias TEXT, state TEXT NOT NULL, dated INTEGER NOT NULL,
  start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL, submit_ms INTEGER, time_limit_ms INTEGER,
  node_list TEXT NOT NULL, gpus REAL NOT NULL, gpu_model TEXT NOT NULL,
  gpu_w REAL NOT NULL, host_w REAL NOT NULL, energy_mj INTEGER
);
INSERT INTO imports VALUES(2,NULL,'COMPLETED',1,1719792000000,1719799200000,NULL,NULL,'node2',8.0,'h100-80gb',568.95999999999958161,225.0,NULL);
CREATE TABLE readings (
  node INTEGER NOT NULL, bucket_ms INTEGER NOT NULL, gpu TEXT NOT NULL,
  start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL, gpu_mj INTEGER NOT NULL, method TEXT NOT NULL,
  job_id TEXT NOT NULL, gpu_model TEXT NOT NULL, idle_w REAL NOT NULL, host_w REAL,
  PRIMARY KEY (node, bucket_ms, gpu, start_ms)
) WITHOUT ROWID;
INSERT INTO readings VALUES(2,1719792000000,'0',1719792000000,1719792060000,36000000,'integrated','','NVIDIA H100',68.0,225.0);
CREATE TABLE usage (
  id INTEGER PRIMARY KEY, start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL,
  label INTEGER NOT NULL, node INTEGER NOT NULL, run INTEGER,
  gpu_ms INTEGER NOT NULL, gpu_mj INTEGER NOT NULL, host_mj INTEGER NOT NULL,
  host_measured_mj INTEGER NOT NULL, throttled_ms INTEGER,
  added INTEGER NOT NULL, removed INTEGER,         -- the epochs in which the row counts
  stay INTEGER, stream INTEGER, sequence INTEGER   -- null for a row derived from an import
);
INSERT INTO usage VALUES(1,1798203958791,1798203959844,1,1,1,1053,71603,236925,0,0,1,NULL,1,1480542146315231,1);
INSERT INTO usage VALUES(2,1798203958791,1798203959844,2,1,NULL,7371,501228,1658475,0,0,1,NULL,NULL,1480542146315231,2);
INSERT INTO usage VALUES(4,1719792000000,1719792060000,3,2,2,420000,238963200,94500000,0,NULL,1,NULL,NULL,NULL,NULL);
INSERT INTO usage VALUES(5,1719792000000,1719792060000,4,2,2,60000,36000000,13500000,0,NULL,1,NULL,NULL,NULL,NULL);
INSERT INTO usage VALUES(6,1719792060000,1719799200000,3,2,2,57120000,32498995200,12852000000,0,NULL,1,NULL,NULL,NULL,NULL);
CREATE TABLE closures (
  start_ms INTEGER PRIMARY KEY, end_ms INTEGER NOT NULL, epoch INTEGER NOT NULL,
  closed_ms INTEGER NOT NULL, closed_by TEXT NOT NULL, factors TEXT NOT NULL
);
INSERT INTO closures VALUES(1719792000000,1722470400000,1,1798203959000,'root','{"sources":{"site":"300g/kWh","grid":"a constant 300g/kWh","typical_grid":null,"basis":"unstated","cooling":"a fixed PUE of 1.2","price":null,"currency":null,"embodied":"NVIDIA''s cradle-to-gate figures for the GPU baseboard alone, over 5 years"},"stretches":[{"start":"2024-07-01T00:00:00Z","pue":1.2,"distribution_share":null,"carbon_g_per_kwh":300.0,"water_l_per_it_kwh":null,"price_per_kwh":null,"typical":false}],"end":"2024-08-01T00:00:00Z","contracts":null,"embodied_kg_per_gpu_hour":{"NVIDIA H100":0.0037417294090805386,"NVIDIA H100 80GB HBM3":0.0037417294090805386,"h100-80gb":0.0037417294090805386}}');
CREATE INDEX runs_by_job ON runs (job_id);
CREATE INDEX runs_by_start ON runs (start_ms);
CREATE INDEX imports_by_alias ON imports (alias) WHERE alias IS NOT NULL;
CREATE INDEX usage_by_start ON usage (start_ms);
CREATE INDEX usage_by_run ON usage (run) WHERE run IS NOT NULL;
CREATE UNIQUE INDEX usage_once ON usage (node, stream, sequence) WHERE stream IS NOT NULL;
COMMIT;
PRAGMA application_id = 1246776391; PRAGMA user_version = 1;
