-- Format 2 has records that a reader of format 1 would misread.

-- The name that a message offers for a person, behind its rank, and the greatest of those.
ALTER TABLE participant ADD COLUMN ranked_name TEXT NOT NULL DEFAULT '';
ALTER TABLE person ADD COLUMN ranked_name TEXT NOT NULL DEFAULT '';
ALTER TABLE person DROP COLUMN name;

-- Format 1 named a thread after its earliest message, even if that was a reply.
UPDATE thread SET subject = coalesce((
    SELECT m.subject FROM message m
    WHERE m.collection = thread.collection AND m.thread = thread.id AND m.kind = 'email' AND m.parent IS NULL AND m.subject != ''
    ORDER BY m.date, m.message_id LIMIT 1
), subject) WHERE count > 1;

-- The index of memories. Package memory fills it from the records that format 1 left.
-- last_memory counts the numbers that were given out, so that none is used twice.
ALTER TABLE collection ADD COLUMN memories INTEGER NOT NULL DEFAULT 0;
ALTER TABLE collection ADD COLUMN pending_memories INTEGER NOT NULL DEFAULT 0;
ALTER TABLE collection ADD COLUMN last_memory INTEGER NOT NULL DEFAULT 0;

-- n has the collection's number in its upper 32 bits, so one collection's numbers are adjacent.
-- 64 adjacent numbers are a block. tags lists the memory's terms and facets.
CREATE TABLE memory (
    n          INTEGER PRIMARY KEY,
    collection INTEGER NOT NULL,
    id         BLOB NOT NULL,
    date       INTEGER NOT NULL,
    chunk      BLOB NOT NULL,
    chunk_text TEXT NOT NULL,
    tags       TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX memory_by_id ON memory (collection, id);
CREATE INDEX memory_by_chunk ON memory (collection, chunk);
CREATE INDEX memory_by_date ON memory (collection, date, id);

-- A segment is 4,096 adjacent numbers, and bits says which of those memories have the tag. For each
-- block with any, it holds the block's place in the segment (1 byte) and a bitmap (8, little-endian).
CREATE TABLE memory_tag (
    collection INTEGER NOT NULL,
    tag        TEXT NOT NULL,
    segment    INTEGER NOT NULL,
    bits       BLOB NOT NULL,
    PRIMARY KEY (collection, tag, segment)
) STRICT, WITHOUT ROWID;

-- n is the memory's. A memory on the backlog has no row, and an empty vector has no bytes.
CREATE TABLE memory_vector (
    n     INTEGER PRIMARY KEY,
    scale REAL NOT NULL,
    bytes BLOB NOT NULL
) STRICT;

-- signs holds 64 sketches end to end, and present says which of them are in use.
-- revision is the collection's at the last change, so that a reader can fetch only what is new.
CREATE TABLE memory_sketch (
    block      INTEGER PRIMARY KEY,
    collection INTEGER NOT NULL,
    revision   INTEGER NOT NULL,
    present    INTEGER NOT NULL,
    signs      BLOB NOT NULL
) STRICT;
CREATE INDEX memory_sketch_by_revision ON memory_sketch (collection, revision);
