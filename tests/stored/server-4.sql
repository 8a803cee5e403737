PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE audit (
  id INTEGER PRIMARY KEY, time_ms INTEGER NOT NULL, who TEXT NOT NULL, action TEXT NOT NULL,
  target TEXT NOT NULL, before TEXT NOT NULL, after TEXT NOT NULL
);
INSERT INTO "audit" VALUES(1,1798562270926,'root','create token','node1','null','{"id":"760bf856e339","role":"agent"}');
INSERT INTO "audit" VALUES(2,1798562270935,'root','create token','ada','null','{"id":"6559f08d3fdb","role":"administrator"}');
INSERT INTO "audit" VALUES(3,1798562273993,'ada (token 6559f08d3fdb)','reserve nodes','node9','null','{"power_w":2000.0}');
INSERT INTO "audit" VALUES(4,1798562274020,'ada (token 6559f08d3fdb)','set limit','cluster','null','{"limit_w":5400.0,"on":"it","group":null,"from":null,"until":null,"shadow":false}');
INSERT INTO "audit" VALUES(5,1798562274172,'ada (token 6559f08d3fdb)','set group','x','null','{"kind":"hosts","nodes":"node[01-03]","assignment":null}');
INSERT INTO "audit" VALUES(6,1798562274221,'ada (token 6559f08d3fdb)','forget nodes','node[01-03]','null','null');
INSERT INTO "audit" VALUES(7,1798562274244,'ada (token 6559f08d3fdb)','remove group','x','{"kind":"hosts","nodes":"","assignment":null}','null');
CREATE TABLE cap_accounts (node TEXT PRIMARY KEY, json TEXT NOT NULL);
INSERT INTO "cap_accounts" VALUES('node1','{"sent":{"serial":1798562274021,"gpus_w":{"GPU-7262e036-fa4e-0000-0000-000000000000":300.0,"GPU-7262e036-fa4e-0000-0000-000000000001":300.0,"GPU-7262e036-fa4e-0000-0000-000000000002":300.0,"GPU-7262e036-fa4e-0000-0000-000000000003":300.0,"GPU-7262e036-fa4e-0000-0000-000000000004":300.0,"GPU-7262e036-fa4e-0000-0000-000000000005":300.0,"GPU-7262e036-fa4e-0000-0000-000000000006":300.0,"GPU-7262e036-fa4e-0000-0000-000000000007":300.0},"reason":"the limit cluster of 5.40 kW","fallback":{"lease_s":60.0,"ceiling_until":null,"shares":[{"reason":"the limit cluster of 5.40 kW","from":null,"until":null,"percent":20,"in_ceiling":true}]}},"confirmed":true,"bounds_w":{"GPU-7262e036-fa4e-0000-0000-000000000000":300.0,"GPU-7262e036-fa4e-0000-0000-000000000001":300.0,"GPU-7262e036-fa4e-0000-0000-000000000002":300.0,"GPU-7262e036-fa4e-0000-0000-000000000003":300.0,"GPU-7262e036-fa4e-0000-0000-000000000004":300.0,"GPU-7262e036-fa4e-0000-0000-000000000005":300.0,"GPU-7262e036-fa4e-0000-0000-000000000006":300.0,"GPU-7262e036-fa4e-0000-0000-000000000007":300.0},"host_w":1000.0,"ranges":{"GPU-7262e036-fa4e-0000-0000-000000000000":{"lowest_w":200.0,"highest_w":700.0,"factory_w":0.0},"GPU-7262e036-fa4e-0000-0000-000000000001":{"lowest_w":200.0,"highest_w":700.0,"factory_w":0.0},"GPU-7262e036-fa4e-0000-0000-000000000002":{"lowest_w":200.0,"highest_w":700.0,"factory_w":0.0},"GPU-7262e036-fa4e-0000-0000-000000000003":{"lowest_w":200.0,"highest_w":700.0,"factory_w":0.0},"GPU-7262e036-fa4e-0000-0000-000000000004":{"lowest_w":200.0,"highest_w":700.0,"factory_w":0.0},"GPU-7262e036-fa4e-0000-0000-000000000005":{"lowest_w":200.0,"highest_w":700.0,"factory_w":0.0},"GPU-7262e036-fa4e-0000-0000-000000000006":{"lowest_w":200.0,"highest_w":700.0,"factory_w":0.0},"GPU-7262e036-fa4e-0000-0000-000000000007":{"lowest_w":200.0,"highest_w":700.0,"factory_w":0.0}},"earlier_fallbacks":[],"trusted":true,"has_unknown_gpus":false,"baselines":{"boot_id":"8989e2e8-2d16-4bb9-860a-e92b1a2a10d7","tracked_since_s":3636.176,"gpus":{"GPU-7262e036-fa4e-0000-0000-000000000000":{"limit_w":700.0,"native_profiles":null,"clock_lock":null},"GPU-7262e036-fa4e-0000-0000-000000000001":{"limit_w":700.0,"native_profiles":null,"clock_lock":null},"GPU-7262e036-fa4e-0000-0000-000000000002":{"limit_w":700.0,"native_profiles":null,"clock_lock":null},"GPU-7262e036-fa4e-0000-0000-000000000003":{"limit_w":700.0,"native_profiles":null,"clock_lock":null},"GPU-7262e036-fa4e-0000-0000-000000000004":{"limit_w":700.0,"native_profiles":null,"clock_lock":null},"GPU-7262e036-fa4e-0000-0000-000000000005":{"limit_w":700.0,"native_profiles":null,"clock_lock":null},"GPU-7262e036-fa4e-0000-0000-000000000006":{"limit_w":700.0,"native_profiles":null,"clock_lock":null},"GPU-7262e036-fa4e-0000-0000-000000000007":{"limit_w":700.0,"native_profiles":null,"clock_lock":null}}}}');
CREATE TABLE deferred_starts (job TEXT PRIMARY KEY, start_ms INTEGER NOT NULL);
CREATE TABLE limit_history (
  key TEXT NOT NULL, hour_ms INTEGER NOT NULL, samples INTEGER NOT NULL, capping INTEGER NOT NULL,
  slowdown REAL NOT NULL, peak_w REAL, PRIMARY KEY (key, hour_ms)
);
INSERT INTO "limit_history" VALUES('cluster {"limit_w":5400.0,"on":"it","group":null,"from":null,"until":null,"shadow":false}',1798560000000,1,0,0.0,NULL);
CREATE TABLE power (time_ms INTEGER PRIMARY KEY, it_w REAL NOT NULL);
CREATE TABLE settings (json TEXT NOT NULL);
INSERT INTO "settings" VALUES('{"groups":{},"nodes":{},"limits":{"cluster":{"limit_w":5400.0,"on":"it","group":null,"from":null,"until":null,"shadow":false}},"reserved_w":{"node9":2000.0}}');
CREATE TABLE time_extensions (job TEXT PRIMARY KEY, minutes INTEGER NOT NULL, time_ms INTEGER NOT NULL);
INSERT INTO "time_extensions" VALUES('4711/0',3,1798562000000);
CREATE TABLE tokens (
  id TEXT PRIMARY KEY, name TEXT NOT NULL, role TEXT NOT NULL, stored_key TEXT NOT NULL,
  created_ms INTEGER NOT NULL
);
INSERT INTO "tokens" VALUES('760bf856e339','node1','agent','fb93f363889faf3c7ef04d496be018e7523c241f7905eb618f15c974f04a2224',1798562270925);
INSERT INTO "tokens" VALUES('6559f08d3fdb','ada','administrator','7f61312537068639a7f5b36c6a99be7b75daa39f019e955034a1a044faada9ff',1798562270935);
COMMIT;
PRAGMA application_id = 1246778198; PRAGMA user_version = 4;
