-- Files, and the parts of history transfers. The bytes are outside the database, in a blob.
CREATE TABLE uploads (
    blob       TEXT PRIMARY KEY,
    owner      TEXT,             -- NULL once the account is deleted
    id         TEXT NOT NULL,    -- the file's or the transfer's
    part       INTEGER NOT NULL, -- -1 for a file
    bytes      INTEGER NOT NULL,
    stage      INTEGER NOT NULL, -- 0 arriving, 1 stored, 2 sent. Of the rows for one place, one at most gets past 0.
    expires_at INTEGER           -- NULL for a stored part, which goes with its transfer
) STRICT, WITHOUT ROWID;
CREATE INDEX uploads_by_place ON uploads (id, part);
CREATE INDEX uploads_by_owner ON uploads (owner, part);

CREATE TABLE transfers (
    owner      TEXT PRIMARY KEY,
    id         TEXT NOT NULL,
    bytes      INTEGER NOT NULL, -- of its parts, arriving ones too
    expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
