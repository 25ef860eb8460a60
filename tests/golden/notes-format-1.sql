-- A store in format 1. Every release has to open it whole, so never edit this file.
PRAGMA application_id = 1280143202;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE samples (
        digest TEXT PRIMARY KEY, user TEXT NOT NULL, sample TEXT NOT NULL,
        truth TEXT NOT NULL, run TEXT NOT NULL, note TEXT NOT NULL);
INSERT INTO "samples" VALUES('8957fcae7c0fb116a25b268329059fcce1957988e222c41384b1337d9e11e264','2','1','1','run','Café at night');
CREATE TABLE tags (
        digest TEXT NOT NULL REFERENCES samples, tag TEXT NOT NULL, PRIMARY KEY (digest, tag));
INSERT INTO "tags" VALUES('8957fcae7c0fb116a25b268329059fcce1957988e222c41384b1337d9e11e264','odd');
INSERT INTO "tags" VALUES('8957fcae7c0fb116a25b268329059fcce1957988e222c41384b1337d9e11e264','time');
COMMIT;
