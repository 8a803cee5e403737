BEGIN TRANSACTION;
CREATE TABLE closures (
  start_ms INTEGER PRIMARY KEY, end_ms INTEGER NOT NULL, epoch INTEGER NOT NULL,
  closed_ms INTEGER NOT NULL, closed_by TEXT NOT NULL, factors TEXT NOT NULL
);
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
INSERT INTO "imports" VALUES(2,NULL,'',1,1719828000000,1719829800000,NULL,NULL,'n1',1.0,'h100-80gb',5.68959999999999808993e+02,225.0,NULL);
CREATE TABLE labels (
  id INTEGER PRIMARY KEY, use TEXT NOT NULL, user TEXT NOT NULL, account TEXT NOT NULL,
  partition TEXT NOT NULL, profile TEXT NOT NULL, gpu_model TEXT NOT NULL,
  gpu_method TEXT NOT NULL, host_method TEXT NOT NULL, simulated INTEGER NOT NULL,
  activity TEXT NOT NULL DEFAULT 'unknown',
  UNIQUE (user, account, partition, profile, use, gpu_model, gpu_method, host_method, simulated, activity)
);
INSERT INTO "labels" VALUES(1,'job','root','','','default','NVIDIA H100 80GB HBM3','counter','estimated',1,'empty');
INSERT INTO "labels" VALUES(2,'idle','','','','default','NVIDIA H100 80GB HBM3','counter','estimated',1,'unknown');
INSERT INTO "labels" VALUES(3,'job','','','','unknown','h100-80gb','estimated','estimated',0,'unknown');
INSERT INTO "labels" VALUES(4,'job','','','','unknown','NVIDIA H100 80GB HBM3','integrated','estimated',0,'working');
INSERT INTO "labels" VALUES(5,'job','','','','unknown','NVIDIA H100 80GB HBM3','integrated','estimated',0,'hung');
CREATE TABLE ledger (
  identity INTEGER NOT NULL,
  epoch INTEGER NOT NULL,          -- goes up when a period is closed
  longest_row_ms INTEGER NOT NULL  -- bounds the search for rows that reach into a period
, rolled_up_to INTEGER NOT NULL DEFAULT 0, upgrading INTEGER NOT NULL DEFAULT 0);
INSERT INTO "ledger" VALUES(1313688489109865,1,1800000,6,0);
CREATE TABLE metered (
  stream INTEGER NOT NULL, node INTEGER NOT NULL, start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL,
  PRIMARY KEY (stream, node, start_ms)
) WITHOUT ROWID;
INSERT INTO "metered" VALUES(2737803762468598,1,1798702124949,1798702125971);
CREATE TABLE node_aliases (name TEXT PRIMARY KEY, node INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE nodes (
  id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE,
  derived_to_ms INTEGER,                     -- no row from an import ends later
  source_ledger INTEGER, source_row INTEGER  -- how far a server has the node's own ledger
, source_digest INTEGER NOT NULL DEFAULT 0, merged INTEGER NOT NULL DEFAULT 0);
INSERT INTO "nodes" VALUES(1,'node1',NULL,NULL,NULL,0,0);
INSERT INTO "nodes" VALUES(2,'n1',1719829800000,NULL,NULL,0,0);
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
INSERT INTO "readings" VALUES(2,1719828000000,'0',1719828000000,1719828900000,418500000,'integrated','77','NVIDIA H100 80GB HBM3',68.0,225.0,600000,360000000,0,0,0,0,300000,58500000);
INSERT INTO "readings" VALUES(2,1719828900000,'0',1719828900000,1719829800000,135000000,'integrated','77','NVIDIA H100 80GB HBM3',68.0,225.0,0,0,0,0,0,0,900000,135000000);
CREATE TABLE reopenings (
  start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL, epoch INTEGER NOT NULL,
  factors TEXT NOT NULL, record TEXT NOT NULL
);
CREATE TABLE rollups (id INTEGER PRIMARY KEY, groups BLOB NOT NULL);
INSERT INTO "rollups" VALUES(333950484482,X'0008040200809F4980A8A9D70280BFDF800100000280C4AA22C0EE6D80E788D803000A040200C0CF24C08EE537C0DFAF4000000280C4AA22C0EE6D80EE9478000A040200C0EE6D80BFDF8001C09E8FC101000002C0B29823C0EE6DC0DDEEC102');
INSERT INTO "rollups" VALUES(349268082689,X'0602020200F81F90F110F89138000002AADED619FC0F8883490604000200E85FA0C032E8B5A801000002AADED619FC0F88F6DA01');
CREATE TABLE runs (
  id INTEGER PRIMARY KEY, job_id TEXT NOT NULL, cluster TEXT NOT NULL, attempt TEXT,
  start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL,
  user TEXT NOT NULL, account TEXT NOT NULL, partition TEXT NOT NULL, name TEXT NOT NULL
, alias TEXT, state TEXT NOT NULL DEFAULT '', node_list TEXT NOT NULL DEFAULT '', end_confirmed INTEGER NOT NULL DEFAULT 0, settled INTEGER NOT NULL DEFAULT 0, incomplete INTEGER NOT NULL DEFAULT 0, has_unseen INTEGER NOT NULL DEFAULT 0);
INSERT INTO "runs" VALUES(1,'run-node1-1','local','',1798702124949,1798702125971,'root','','','sleep',NULL,'','',0,0,1,0);
INSERT INTO "runs" VALUES(2,'77','',NULL,1719828000000,1719829800000,'','','','',NULL,'','',0,0,0,0);
CREATE TABLE stays (
  id INTEGER PRIMARY KEY, run INTEGER NOT NULL, node INTEGER NOT NULL,
  start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL,
  finished INTEGER NOT NULL, end_estimated INTEGER NOT NULL, gpus REAL NOT NULL, notes TEXT NOT NULL, estimate TEXT NOT NULL DEFAULT 'null', known_as TEXT NOT NULL DEFAULT '', lost INTEGER NOT NULL DEFAULT 0, gpu_w REAL NOT NULL DEFAULT 0, host_w REAL NOT NULL DEFAULT 0, gpu_use TEXT NOT NULL DEFAULT '[]',
  UNIQUE (run, node, start_ms)
);
INSERT INTO "stays" VALUES(1,1,1,1798702124949,1798702125971,1,0,2.0,'[]','null','node1',0,5.68959999999999808993e+02,225.0,'[{"index":0,"watched_s":0.8190000000013242,"empty_s":0.8190000000013242,"clock":{"busy_s":0.0,"clock_share":0.0,"heat_share":0.0,"limit_share":0.0}},{"index":1,"watched_s":0.8190000000013242,"empty_s":0.8190000000013242,"clock":{"busy_s":0.0,"clock_share":0.0,"heat_share":0.0,"limit_share":0.0}}]');
CREATE TABLE usage (
  id INTEGER PRIMARY KEY, start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL,
  label INTEGER NOT NULL, node INTEGER NOT NULL, run INTEGER,
  gpu_ms INTEGER NOT NULL, gpu_mj INTEGER NOT NULL, host_mj INTEGER NOT NULL,
  host_measured_mj INTEGER NOT NULL, throttled_ms INTEGER,
  added INTEGER NOT NULL, removed INTEGER,         -- the epochs in which the row counts
  stay INTEGER, stream INTEGER, sequence INTEGER   -- null for a row derived from an import
);
INSERT INTO "usage" VALUES(1,1798702124949,1798702125971,1,1,1,2044,138312,459900,0,0,1,NULL,1,2737803762468598,1);
INSERT INTO "usage" VALUES(2,1798702124949,1798702125971,2,1,NULL,6132,413712,1379700,0,0,1,NULL,NULL,2737803762468598,2);
INSERT INTO "usage" VALUES(4,1719828000000,1719828900000,4,2,2,600000,360000000,135000000,0,NULL,1,NULL,NULL,NULL,NULL);
INSERT INTO "usage" VALUES(5,1719828000000,1719828900000,5,2,2,300000,58500000,67500000,0,NULL,1,NULL,NULL,NULL,NULL);
INSERT INTO "usage" VALUES(6,1719828900000,1719829800000,5,2,2,900000,135000000,202500000,0,NULL,1,NULL,NULL,NULL,NULL);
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
PRAGMA application_id = 1246776391;
PRAGMA user_version = 4;
