-- A store in format 2. Every release has to open it whole, so never edit this file.
PRAGMA application_id = 1280143202;
PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE applied (file TEXT PRIMARY KEY);
CREATE TABLE marks (key TEXT PRIMARY KEY, mark TEXT NOT NULL);
INSERT INTO "marks" VALUES('["bbe7d2222a18202385647fb8432dc5f4", "2", "1", "", 0, 1, "", "bbe7d2222a182023", "0000000000000000", "77cfa44454304046", "ana"]','{"answer": {"digest": "bbe7d2222a18202385647fb8432dc5f4", "user": "2", "truth": "1", "sample": "", "twin": 0, "twins": 1, "prompt": "", "before": "bbe7d2222a182023", "after": "0000000000000000", "whole": "77cfa44454304046"}, "reviewer": "ana", "run": "run", "folder": "301967869c6256c3", "home": "4f153ef3fdda46bf9b50c24e664b4354", "changed": "2027-01-04T12:22:37.549915+00:00", "draw": "", "wrong_at": 1, "note": "Caf\u00e9", "tags": ["odd"], "none_fits": false}');
INSERT INTO "marks" VALUES('["0482538fffc0d4aca81a016489faa182", "3", "4", "", 0, 1, "", "0000000000000000", "0000000000000000", "0482538fffc0d4ac", "ben"]','{"answer": {"digest": "0482538fffc0d4aca81a016489faa182", "user": "3", "truth": "4", "sample": "", "twin": 0, "twins": 1, "prompt": "", "before": "0000000000000000", "after": "0000000000000000", "whole": "0482538fffc0d4ac"}, "reviewer": "ben", "run": "run", "folder": "301967869c6256c3", "home": "4f153ef3fdda46bf9b50c24e664b4354", "changed": "2027-01-04T12:22:37.573465+00:00", "draw": "sample:1", "wrong_at": 1, "note": "", "tags": [], "none_fits": true}');
CREATE TABLE store (id TEXT NOT NULL);
INSERT INTO "store" VALUES('4f153ef3fdda46bf9b50c24e664b4354');
COMMIT;
