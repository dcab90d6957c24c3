-- Ids are 16 bytes, times are microseconds since 1970, and n is a row's number.

CREATE TABLE collection (
    n            INTEGER PRIMARY KEY AUTOINCREMENT,
    name         TEXT NOT NULL UNIQUE,
    revision     INTEGER NOT NULL DEFAULT 0,
    messages     INTEGER NOT NULL DEFAULT 0,
    pending      INTEGER NOT NULL DEFAULT 0,
    model        TEXT NOT NULL DEFAULT '',
    dimensions   INTEGER NOT NULL DEFAULT 0,
    -- Rises when vectors are deleted, which voids the copies that readers hold.
    vector_epoch INTEGER NOT NULL DEFAULT 0
) STRICT;

-- thread and parent are the IN_THREAD and REPLY_TO edges.
CREATE TABLE message (
    n             INTEGER PRIMARY KEY,
    collection    INTEGER NOT NULL,
    id            BLOB NOT NULL,
    twin_of       BLOB,
    thread        BLOB NOT NULL,
    parent        BLOB,
    parent_stored INTEGER NOT NULL,
    inferred      INTEGER NOT NULL,
    date          INTEGER NOT NULL,
    facets        TEXT NOT NULL,
    kind          TEXT NOT NULL,
    message_id    TEXT NOT NULL,
    subject       TEXT NOT NULL,
    details       TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX message_by_id ON message (collection, id);
CREATE INDEX message_by_twin ON message (collection, twin_of) WHERE twin_of IS NOT NULL;
CREATE INDEX message_by_thread ON message (collection, thread, date, id);
CREATE INDEX message_by_date ON message (collection, date, id);

-- Apart from message, so that filters scan short rows.
CREATE TABLE content (
    message  INTEGER PRIMARY KEY,
    profile  BLOB,
    own_text TEXT NOT NULL,
    text     BLOB NOT NULL
) STRICT;

-- Terms arrive analysed, behind their collection's number; rowid is message.n.
CREATE VIRTUAL TABLE words USING fts5 (terms, content = '', contentless_delete = 1, tokenize = "ascii tokenchars '_'");
INSERT INTO words (words, rank) VALUES ('hashsize', 8388608);

CREATE TABLE thread (
    collection INTEGER NOT NULL,
    id         BLOB NOT NULL,
    count      INTEGER NOT NULL,
    latest     INTEGER NOT NULL,
    subject    TEXT NOT NULL,
    PRIMARY KEY (collection, id)
) STRICT, WITHOUT ROWID;

CREATE TABLE placeholder (
    collection INTEGER NOT NULL,
    id         BLOB NOT NULL,
    message_id TEXT NOT NULL,
    PRIMARY KEY (collection, id)
) STRICT, WITHOUT ROWID;

CREATE TABLE person (
    n          INTEGER PRIMARY KEY,
    collection INTEGER NOT NULL,
    id         BLOB NOT NULL,
    address    TEXT NOT NULL,
    name       TEXT NOT NULL,
    UNIQUE (collection, id)
) STRICT;

-- The SENT, TO, CC and BCC edges.
CREATE TABLE participant (
    message INTEGER NOT NULL,
    role    TEXT NOT NULL,
    person  INTEGER NOT NULL,
    PRIMARY KEY (message, role, person)
) STRICT, WITHOUT ROWID;
CREATE INDEX participant_by_person ON participant (person);

-- The text of an attachment, packed, once for all messages that attach it.
CREATE TABLE file (
    n          INTEGER PRIMARY KEY,
    collection INTEGER NOT NULL,
    id         BLOB NOT NULL,
    digest     TEXT NOT NULL,
    text       BLOB NOT NULL,
    UNIQUE (collection, id)
) STRICT;

-- The HAS_ATTACHMENT edges that end at a file.
CREATE TABLE attachment (
    message INTEGER NOT NULL,
    file    INTEGER NOT NULL,
    PRIMARY KEY (message, file)
) STRICT, WITHOUT ROWID;
CREATE INDEX attachment_by_file ON attachment (file);

-- owner, here and in vector, is a message's number or the negative of a file's.
CREATE TABLE chunk (
    n          INTEGER PRIMARY KEY,
    collection INTEGER NOT NULL,
    id         BLOB NOT NULL,
    owner      INTEGER NOT NULL,
    start      INTEGER NOT NULL,
    stop       INTEGER NOT NULL,
    priority   INTEGER NOT NULL,
    -- NULL while the chunk is on the backlog.
    vector     INTEGER,
    UNIQUE (collection, id)
) STRICT;
CREATE INDEX chunk_by_owner ON chunk (owner);
CREATE INDEX backlog ON chunk (collection, priority) WHERE vector IS NULL;

-- n never repeats, so that a reader can fetch only the vectors that it lacks.
CREATE TABLE vector (
    n          INTEGER PRIMARY KEY AUTOINCREMENT,
    collection INTEGER NOT NULL,
    owner      INTEGER NOT NULL,
    scale      REAL NOT NULL,
    bytes      BLOB NOT NULL
) STRICT;
CREATE INDEX vector_by_collection ON vector (collection);

CREATE TABLE record (
    collection INTEGER NOT NULL,
    kind       TEXT NOT NULL,
    key        TEXT NOT NULL,
    value      BLOB NOT NULL,
    PRIMARY KEY (collection, kind, key)
) STRICT, WITHOUT ROWID;
