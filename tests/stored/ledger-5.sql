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
CREATE TABLE labels (
  id INTEGER PRIMARY KEY, use TEXT NOT NULL, user TEXT NOT NULL, account TEXT NOT NULL,
  partition TEXT NOT NULL, profile TEXT NOT NULL, gpu_model TEXT NOT NULL,
  gpu_method TEXT NOT NULL, host_method TEXT NOT NULL, simulated INTEGER NOT NULL,
  activity TEXT NOT NULL DEFAULT 'unknown',
  UNIQUE (user, account, partition, profile, use, gpu_model, gpu_method, host_method, simulated, activity)
);
INSERT INTO "labels" VALUES(1,'job','root','','','max-q-auto','NVIDIA H100 80GB HBM3','counter','estimated',1,'empty');
INSERT INTO "labels" VALUES(2,'idle','','','','default','NVIDIA H100 80GB HBM3','counter','estimated',1,'unknown');
INSERT INTO "labels" VALUES(3,'job','root','','','max-q-auto','NVIDIA H100 80GB HBM3','counter','estimated',1,'working');
CREATE TABLE ledger (
  identity INTEGER NOT NULL,
  epoch INTEGER NOT NULL,          -- goes up when a period is closed
  longest_row_ms INTEGER NOT NULL  -- bounds the search for rows that reach into a period
, rolled_up_to INTEGER NOT NULL DEFAULT 0, upgrading INTEGER NOT NULL DEFAULT 0, longest_saving_ms INTEGER NOT NULL DEFAULT 0);
INSERT INTO "ledger" VALUES(1415583785857153,1,29386,3,0,29386);
CREATE TABLE metered (
  stream INTEGER NOT NULL, node INTEGER NOT NULL, start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL,
  PRIMARY KEY (stream, node, start_ms)
) WITHOUT ROWID;
INSERT INTO "metered" VALUES(3299809532825717,1,1798716951953,1798716981339);
CREATE TABLE node_aliases (name TEXT PRIMARY KEY, node INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE nodes (
  id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE,
  derived_to_ms INTEGER,                     -- no row from an import ends later
  source_ledger INTEGER, source_row INTEGER  -- how far a server has the node's own ledger
, source_digest INTEGER NOT NULL DEFAULT 0, merged INTEGER NOT NULL DEFAULT 0);
INSERT INTO "nodes" VALUES(1,'node1',NULL,NULL,NULL,0,0);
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
INSERT INTO "rollups" VALUES(349268082689,X'06020202001EF00EDE34000002A2D6E82794CB03CE4306040002008C8E19D0A0AB0D8CE3912C000002A2D6E82794CB03DC83BD390606020200F6CA03E0FDEA0AB6D9A606000002A2D6E82794CB0396D79111');
CREATE TABLE runs (
  id INTEGER PRIMARY KEY, job_id TEXT NOT NULL, cluster TEXT NOT NULL, attempt TEXT,
  start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL,
  user TEXT NOT NULL, account TEXT NOT NULL, partition TEXT NOT NULL, name TEXT NOT NULL
, alias TEXT, state TEXT NOT NULL DEFAULT '', node_list TEXT NOT NULL DEFAULT '', end_confirmed INTEGER NOT NULL DEFAULT 0, settled INTEGER NOT NULL DEFAULT 0, incomplete INTEGER NOT NULL DEFAULT 0, has_unseen INTEGER NOT NULL DEFAULT 0, deferred_ms INTEGER, deferred_added INTEGER);
INSERT INTO "runs" VALUES(1,'run-node1-1','local','',1798716951953,1798716981339,'root','','','fake-trainer',NULL,'','',0,0,1,0,NULL,NULL);
CREATE TABLE savings (
  id INTEGER PRIMARY KEY, stay INTEGER NOT NULL, start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL,
  lever TEXT,  -- null for an experiment that was too short
  basis TEXT NOT NULL, profile TEXT NOT NULL, simulated INTEGER NOT NULL, used_j REAL NOT NULL,
  saved_j REAL NOT NULL, saved_noise_j REAL NOT NULL, saved_below_j REAL NOT NULL, saved_above_j REAL NOT NULL,
  lost_s REAL NOT NULL, lost_noise_s REAL NOT NULL, lost_below_s REAL NOT NULL, lost_above_s REAL NOT NULL,
  added INTEGER NOT NULL, removed INTEGER
);
INSERT INTO "savings" VALUES(1,1,1798716951953,1798716981339,'governor','progress','max-q-auto',1,1.78944689015873191232e+04,1.52782886103119494689e+03,1.5110138256601498341e+01,1.07113729151554821323e+02,1.07113729151554821323e+02,8.42393361423505848684e-01,2.01499968860960202224e-03,2.760699999999633239e-02,2.760699999999633239e-02,1,NULL);
CREATE TABLE stays (
  id INTEGER PRIMARY KEY, run INTEGER NOT NULL, node INTEGER NOT NULL,
  start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL,
  finished INTEGER NOT NULL, end_estimated INTEGER NOT NULL, gpus REAL NOT NULL, notes TEXT NOT NULL, estimate TEXT NOT NULL DEFAULT 'null', known_as TEXT NOT NULL DEFAULT '', lost INTEGER NOT NULL DEFAULT 0, gpu_w REAL NOT NULL DEFAULT 0, host_w REAL NOT NULL DEFAULT 0, gpu_use TEXT NOT NULL DEFAULT '[]', saving TEXT,
  UNIQUE (run, node, start_ms)
);
INSERT INTO "stays" VALUES(1,1,1,1798716951953,1798716981339,1,0,1.0,'[]','null','node1',0,567.595,225.0,'[{"index":0,"watched_s":27.27400000000125,"empty_s":0.011999999998806743,"clock":{"busy_s":27.262000000002445,"clock_share":0.9050429279961174,"heat_share":0.0,"limit_share":0.8739270779840889}}]','{"parts":[{"lever":"governor","basis":"progress","profile":"max-q-auto","time_s":29.235000000000582,"used_j":17894.46890158732,"saved":{"value_j":1527.828861031195,"noise_j":15.110138256601498,"below_j":107.11372915155482,"above_j":107.11372915155482},"lost":{"value_s":0.8423933614235058,"noise_s":0.002014999688609602,"below_s":0.027606999999996332,"above_s":0.027606999999996332}}],"is_too_short":false,"simulated":true,"curve":[{"knob":"cap","setting":600.0,"speed":0.9999999999999997,"power_w":459.060810807561},{"knob":"cap","setting":700.0,"speed":1.0,"power_w":459.06178901821187},{"knob":"clock","setting":1770.0,"speed":0.9698850686193695,"power_w":383.5810396155401},{"knob":"clock","setting":1755.0,"speed":0.9675390643897254,"power_w":378.3203918284075},{"knob":"clock","setting":1785.0,"speed":0.9722424772738317,"power_w":388.3719512265422},{"knob":"clock","setting":1800.0,"speed":0.9745163962383663,"power_w":393.47500000035797},{"knob":"clock","setting":1695.0,"speed":0.9579002825805841,"power_w":361.1687500003285},{"knob":"clock","setting":1740.0,"speed":0.9652043820278948,"power_w":375.75471698195736},{"knob":"clock","setting":1980.0,"speed":1.0,"power_w":459.06178901821187}]}');
CREATE TABLE usage (
  id INTEGER PRIMARY KEY, start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL,
  label INTEGER NOT NULL, node INTEGER NOT NULL, run INTEGER,
  gpu_ms INTEGER NOT NULL, gpu_mj INTEGER NOT NULL, host_mj INTEGER NOT NULL,
  host_measured_mj INTEGER NOT NULL, throttled_ms INTEGER,
  added INTEGER NOT NULL, removed INTEGER,         -- the epochs in which the row counts
  stay INTEGER, stream INTEGER, sequence INTEGER   -- null for a row derived from an import
);
INSERT INTO "usage" VALUES(1,1798716951953,1798716981339,1,1,1,15,952,3375,0,0,1,NULL,1,3299809532825717,1);
INSERT INTO "usage" VALUES(2,1798716951953,1798716981339,2,1,NULL,205702,13985832,46282950,0,0,1,NULL,NULL,3299809532825717,2);
INSERT INTO "usage" VALUES(3,1798716951953,1798716981339,3,1,1,29371,11362160,6608475,0,0,1,NULL,1,3299809532825717,3);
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
COMMIT;
PRAGMA application_id = 1246776391;
PRAGMA user_version = 5;
