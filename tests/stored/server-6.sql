BEGIN TRANSACTION;
CREATE TABLE audit (
  id INTEGER PRIMARY KEY, time_ms INTEGER NOT NULL, who TEXT NOT NULL, action TEXT NOT NULL,
  target TEXT NOT NULL, before TEXT NOT NULL, after TEXT NOT NULL
);
INSERT INTO "audit" VALUES(1,1798729347265,'the server','put to sleep','node[2-3]','null','null');
INSERT INTO "audit" VALUES(2,1798729352651,'root','set limit','cluster','null','{"limit_w":9000.0,"on":"it","group":null,"from":null,"until":null,"shadow":false,"average_s":null,"force":false}');
INSERT INTO "audit" VALUES(3,1798729353628,'root','set limit','cluster','{"limit_w":9000.0,"on":"it","group":null,"from":null,"until":null,"shadow":false,"average_s":null,"force":false}','{"limit_w":10000.0,"on":"it","group":null,"from":null,"until":null,"shadow":false,"average_s":null,"force":false}');
INSERT INTO "audit" VALUES(4,1798729353918,'the server','wake nodes','node2','null','null');
INSERT INTO "audit" VALUES(5,1798729372611,'root','set limit','cluster','{"limit_w":10000.0,"on":"it","group":null,"from":null,"until":null,"shadow":false,"average_s":null,"force":false}','{"limit_w":15000.0,"on":"it","group":null,"from":null,"until":null,"shadow":false,"average_s":null,"force":false}');
INSERT INTO "audit" VALUES(6,1798729410944,'root','create token','facility','null','{"id":"5313ffe28ad6","role":"budget","expires":"2027-06-01T00:00:00Z"}');
CREATE TABLE cap_accounts (node TEXT PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE compliance (
  id TEXT PRIMARY KEY, name TEXT NOT NULL, from_ms INTEGER NOT NULL, to_ms INTEGER NOT NULL,
  finished INTEGER NOT NULL, json TEXT NOT NULL
);
CREATE TABLE deferred_starts (job TEXT PRIMARY KEY, start_ms INTEGER NOT NULL);
CREATE TABLE limit_history (
  key TEXT NOT NULL, hour_ms INTEGER NOT NULL, samples INTEGER NOT NULL, capping INTEGER NOT NULL,
  slowdown REAL NOT NULL, peak_w REAL, PRIMARY KEY (key, hour_ms)
);
INSERT INTO "limit_history" VALUES('cluster {"limit_w":9000.0,"on":"it","group":null,"from":null,"until":null,"shadow":false,"average_s":null,"force":false}',1798729200000,1,0,0.0,2544.0);
CREATE TABLE node_sleep (mode TEXT NOT NULL, node TEXT NOT NULL, json TEXT NOT NULL, PRIMARY KEY (mode, node));
CREATE TABLE power (time_ms INTEGER PRIMARY KEY, it_w REAL NOT NULL);
CREATE TABLE queue_waits (
  partition TEXT NOT NULL, day_ms INTEGER NOT NULL, longest_ms INTEGER NOT NULL,
  PRIMARY KEY (partition, day_ms)
);
INSERT INTO "queue_waits" VALUES('gpu',1798675200000,5400000);
CREATE TABLE settings (json TEXT NOT NULL);
INSERT INTO "settings" VALUES('{"groups":{},"nodes":{},"limits":{"cluster":{"limit_w":15000.0,"on":"it","group":null,"from":null,"until":null,"shadow":false,"average_s":null,"force":false}},"reserved_w":{},"limit_owners":{}}');
CREATE TABLE suspended_jobs (job TEXT PRIMARY KEY, json TEXT NOT NULL);
INSERT INTO "suspended_jobs" VALUES('5001','{"job_id":"5001","user":"root","account":"root","gpus":2,"limit":"cluster","since":"2026-12-31T15:02:36.849Z","gpu_demand_w":676.1299999999999,"stage":"suspended","reason":"the limit cluster of 5.00 kW","nodes":["node2"],"run_time_s":4.0}');
CREATE TABLE time_extensions (job TEXT PRIMARY KEY, minutes INTEGER NOT NULL, time_ms INTEGER NOT NULL);
CREATE TABLE tokens (
  id TEXT PRIMARY KEY, name TEXT NOT NULL, role TEXT NOT NULL, stored_key TEXT NOT NULL,
  created_ms INTEGER NOT NULL
, expires_ms INTEGER);
INSERT INTO "tokens" VALUES('5313ffe28ad6','facility','budget','501c5e7f325353bcfbc6051cdcb3a4a3eb7031f4a75cc48eeef8e1ef2a8c3bbb',1798729410944,1811808000000);
CREATE INDEX compliance_by_name ON compliance (name, from_ms);
CREATE INDEX compliance_by_end ON compliance (to_ms);
COMMIT;
PRAGMA application_id = 1246778198;
PRAGMA user_version = 6;
