PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE settings (json TEXT NOT NULL);
INSERT INTO settings VALUES('{"groups":{"rack1":{"kind":"rack","nodes":"node[1-2]","follows_slurm":false,"assignment":{"profile":"max-q-training","locked":true}}},"nodes":{}}');
CREATE TABLE audit (
  id INTEGER PRIMARY KEY, time_ms INTEGER NOT NULL, who TEXT NOT NULL, action TEXT NOT NULL,
  target TEXT NOT NULL, before TEXT NOT NULL, after TEXT NOT NULL
);
INSERT INTO audit VALUES(1,1798203960204,'root','create token','ada','null','{"id":"91e03d257163","role":"administrator"}');
INSERT INTO audit VALUES(2,1798203961279,'ada (token 91e03d257163)','set group','rack1','null','{"kind":"rack","nodes":"node[1-2]","assignment":null}');
INSERT INTO audit VALUES(3,1798203961335,'ada (token 91e03d257163)','set profile','group rack1','{"group rack1":null}','{"group rack1":{"profile":"max-q-training","locked":true}}');
CREATE TABLE tokens (
  id TEXT PRIMARY KEY, name TEXT NOT NULL, role TEXT NOT NULL, stored_key TEXT NOT NULL,
  created_ms INTEGER NOT NULL
);
INSERT INTO tokens VALUES('91e03d257163','ada','administrator','0783b3088d3bb4a2288c86ba406af209c900a127bd30fccad43271f8ad60ea62',1798203960203);
CREATE TABLE power (time_ms INTEGER PRIMARY KEY, it_w REAL NOT NULL);
COMMIT;
PRAGMA application_id = 1246778198; PRAGMA user_version = 1;
