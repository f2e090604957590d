-- Times are Unix milliseconds.

CREATE TABLE secrets (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- A deleted account keeps its nick and public key, and nothing else.
CREATE TABLE accounts (
    number     INTEGER PRIMARY KEY, -- negated, it names the account's own queue
    nick       TEXT NOT NULL UNIQUE,
    public_key TEXT NOT NULL,
    credential TEXT,
    blob       TEXT,
    created_at INTEGER
) STRICT;

CREATE TABLE devices (
    queue      INTEGER PRIMARY KEY AUTOINCREMENT, -- never reused, since envelopes may still list it
    id         TEXT NOT NULL UNIQUE,
    nick       TEXT NOT NULL,
    name       TEXT,
    created_at INTEGER NOT NULL,
    last_seen  INTEGER NOT NULL,
    push       TEXT
) STRICT;
CREATE INDEX devices_by_nick ON devices (nick);

CREATE TABLE sessions (
    token_hash BLOB PRIMARY KEY,
    nick       TEXT NOT NULL,
    device     INTEGER, -- devices.queue
    last_used  INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX sessions_by_nick ON sessions (nick);

CREATE TABLE blocks (
    nick    TEXT NOT NULL,
    blocked TEXT NOT NULL,
    PRIMARY KEY (nick, blocked)
) STRICT, WITHOUT ROWID;

CREATE TABLE rooms (
    id          TEXT PRIMARY KEY,
    name        TEXT NOT NULL,
    owners      TEXT NOT NULL, -- a JSON list, the present owner last
    key_id      TEXT NOT NULL,
    needs_rekey INTEGER NOT NULL,
    created_at  INTEGER NOT NULL,
    revision    INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE deleted_rooms (id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

CREATE TABLE members (
    room   TEXT NOT NULL,
    nick   TEXT NOT NULL,
    joined INTEGER NOT NULL, -- the room's revision at the time
    PRIMARY KEY (room, nick)
) STRICT, WITHOUT ROWID;
CREATE INDEX members_by_nick ON members (nick);

CREATE TABLE room_keys (
    room       TEXT NOT NULL,
    holder     TEXT NOT NULL,
    revision   INTEGER NOT NULL,
    key_id     TEXT NOT NULL,
    held       TEXT NOT NULL, -- as the API gives it
    retired_at INTEGER,       -- when it stopped being current for its holder
    PRIMARY KEY (holder, room, revision)
) STRICT, WITHOUT ROWID;
CREATE INDEX room_keys_by_id ON room_keys (room, key_id);

CREATE TABLE lost_rooms (
    nick    TEXT NOT NULL,
    room    TEXT NOT NULL,
    view    TEXT NOT NULL, -- as the API gave it, without keys
    lost_at INTEGER NOT NULL,
    PRIMARY KEY (nick, room)
) STRICT;

-- Each envelope once, in commit order. Lists of numbers are 64-bit little-endian.
CREATE TABLE envelopes (
    seq         INTEGER PRIMARY KEY,
    id          BLOB NOT NULL,
    sender      INTEGER NOT NULL, -- accounts.number
    accepted_at INTEGER NOT NULL,
    queues      BLOB NOT NULL,
    frame       BLOB NOT NULL     -- as it goes on the stream
) STRICT;

-- Acknowledgements that are not yet folded into envelopes.queues.
CREATE TABLE acks (
    queue INTEGER NOT NULL,
    seqs  BLOB NOT NULL
) STRICT;
