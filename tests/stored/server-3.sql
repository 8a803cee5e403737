PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE settings (json TEXT NOT NULL);
INSERT INTO settings VALUES('{"groups":{},"nodes":{},"limits":{"cluster":{"limit_w":5000.0,"on":"it","group":null,"from":null,"until":null,"shadow":false}}}');
CREATE TABLE audit (
  id INTEGER PRIMARY KEY, time_ms INTEGER NOT NULL, who TEXT NOT NULL, action TEXT NOT NULL,
  target TEXT NOT NULL, before TEXT NOT NULL, after TEXT NOT NULL
);
INSERT INTO audit VALUES(1,1798214347694,'root','create token','node1','null','{"id":"e0821523dade","role":"agent"}');
INSERT INTO audit VALUES(2,1798214347712,'root','create token','ada','null','{"id":"45b86e0a7a37","role":"administrator"}');
INSERT INTO audit VALUES(3,1798214350759,'ada (token 45b86e0a7a37)','set limit','cluster','null','{"limit_w":5000.0,"on":"it","group":null,"from":null,"until":null,"shadow":false}');
CREATE TABLE tokens (
  id TEXT PRIMARY KEY, name TEXT NOT NULL, role TEXT NOT NULL, stored_key TEXT NOT NULL,
  created_ms INTEGER NOT NULL
);
INSERT INTO tokens VALUES('e0821523dade','node1','agent','5f5b282d27334ce057cbdc033de92b4b8b1d0c448388e74c81dc1e2a8f7c9b34',1798214347694);
INSERT INTO tokens VALUES('45b86e0a7a37','ada','administrator','9861d38dfb37c251eaea0516c3b10c428b9cea5966473203174106eb435e13fd',1798214347712);
CREATE TABLE power (time_ms INTEGER PRIMARY KEY, it_w REAL NOT NULL);
CREATE TABLE cap_accounts (node TEXT PRIMARY KEY, json TEXT NOT NULL);
INSERT INTO cap_accounts VALUES('node1','{"sent":{"serial":5,"gpus_w":{"GPU-757758d7-fa4e-0000-0000-000000000000":400.0,"GPU-757758d7-fa4e-0000-0000-000000000001":400.0,"GPU-757758d7-fa4e-0000-0000-000000000002":400.0,"GPU-757758d7-fa4e-0000-0000-000000000003":400.0,"GPU-757758d7-fa4e-0000-0000-000000000004":400.0,"GPU-757758d7-fa4e-0000-0000-000000000005":400.0,"GPU-757758d7-fa4e-0000-0000-000000000006":400.0,"GPU-757758d7-fa4e-0000-0000-000000000007":400.0},"reason":"the limit cluster of 5.00 kW"},"confirmed":true,"bounds_w":{"GPU-757758d7-fa4e-0000-0000-000000000000":400.0,"GPU-757758d7-fa4e-0000-0000-000000000001":400.0,"GPU-757758d7-fa4e-0000-0000-000000000002":400.0,"GPU-757758d7-fa4e-0000-0000-000000000003":400.0,"GPU-757758d7-fa4e-0000-0000-000000000004":400.0,"GPU-757758d7-fa4e-0000-0000-000000000005":400.0,"GPU-757758d7-fa4e-0000-0000-000000000006":400.0,"GPU-757758d7-fa4e-0000-0000-000000000007":400.0},"host_w":1800.0}');
CREATE TABLE limit_history (
  key TEXT NOT NULL, hour_ms INTEGER NOT NULL, samples INTEGER NOT NULL, capping INTEGER NOT NULL,
  slowdown REAL NOT NULL, peak_w REAL, PRIMARY KEY (key, hour_ms)
);
INSERT INTO limit_history VALUES('cluster {"limit_w":5000.0,"on":"it","group":null,"from":null,"until":null,"shadow":false}',1798210800000,1,0,0.0,2344.0);
CREATE TABLE deferred_starts (job TEXT PRIMARY KEY, start_ms INTEGER NOT NULL);
INSERT INTO deferred_starts VALUES('4711',1800000000000);
COMMIT;
PRAGMA application_id = 1246778198; PRAGMA user_version = 3;
