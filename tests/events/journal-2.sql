-- A dump of format 2, with a row of each kind. Never change this.
PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE changes (number INTEGER PRIMARY KEY, user TEXT, kind TEXT NOT NULL, change TEXT NOT NULL, source TEXT NOT NULL);
INSERT INTO "changes" VALUES(1,'8','rate','{"user": 8, "item": "x", "rating": 3.0, "context": {"mood": "calm"}, "time": 1714564800.0}','[]');
INSERT INTO "changes" VALUES(2,'8','event','{"user": 8, "item": "z", "event": "purchase", "amount": 2.0, "time": 1714564800.0, "basket": 1, "id": "e1"}','[]');
INSERT INTO "changes" VALUES(3,'8','rate','{"user": 8, "item": "y", "rating": 2.0, "time": 1714564800.0}','[]');
INSERT INTO "changes" VALUES(4,'8','unrate','{"user": 8, "item": "y", "time": 1714564801.0}','[]');
INSERT INTO "changes" VALUES(5,NULL,'hide','{"items": ["y"], "hidden": true}','[]');
INSERT INTO "changes" VALUES(6,NULL,'ignore','{"items": ["POST"], "ignored": true}','[]');
INSERT INTO "changes" VALUES(7,NULL,'items','{"attributes": [["z", {"title": "Zed"}]]}','[]');
INSERT INTO "changes" VALUES(8,NULL,'forgotten','{"digest": "f83a910cc448c71139004006686841d162261f2057b95531fae8d2c1f305f626", "time": 1798758085.7038133}','[]');
CREATE TABLE journal (id TEXT NOT NULL, last INTEGER NOT NULL, retired INTEGER NOT NULL, revision INTEGER NOT NULL, owner TEXT NOT NULL);
INSERT INTO "journal" VALUES('e1b595462fc14ef6b2cfd4306b23c794',8,0,0,'moods.graphcf');
COMMIT;
