-- Format 3 finds phrases, identifiers and the word forms of other languages.

-- Apart from content, so that a search for a phrase reads short rows.
CREATE TABLE pairs (
    message INTEGER PRIMARY KEY,
    bitmap  BLOB
) STRICT;

-- Each facet is one token, behind its collection's number; rowid is message.n.
CREATE VIRTUAL TABLE facet USING fts5 (terms, content = '', contentless_delete = 1, detail = none, tokenize = "ascii tokenchars '_'");

-- Package graph indexes the messages and memories of the marked collections again.
INSERT INTO record SELECT n, 'reindex', 'messages', CAST('{}' AS BLOB) FROM collection WHERE messages > 0;
INSERT INTO record SELECT DISTINCT collection, 'reindex', 'memories', CAST('{}' AS BLOB) FROM record WHERE kind = 'memory';

-- Only format 1 cached the memories.
DELETE FROM record WHERE kind = 'news' AND key = 'memory';

-- messages and threads count those that mention the entity.
CREATE TABLE entity (
    n          INTEGER PRIMARY KEY,
    collection INTEGER NOT NULL,
    id         BLOB NOT NULL,
    kind       TEXT NOT NULL,
    name       TEXT NOT NULL,
    messages   INTEGER NOT NULL DEFAULT 0,
    threads    INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE UNIQUE INDEX entity_by_id ON entity (collection, id);
CREATE INDEX entity_by_rank ON entity (collection, kind, threads DESC, messages DESC, id);

-- The MENTIONS edges of messages. thread, date and id are copies of the message's, for the indexes.
CREATE TABLE mention (
    message INTEGER NOT NULL,
    entity  INTEGER NOT NULL,
    thread  BLOB NOT NULL,
    date    INTEGER NOT NULL,
    id      BLOB NOT NULL,
    PRIMARY KEY (message, entity)
) STRICT, WITHOUT ROWID;
CREATE INDEX mention_by_date ON mention (entity, date, id);
CREATE INDEX mention_by_thread ON mention (entity, thread);

-- thread and date are copies of the message's. owed_by and owed_to are JSON lists of people's ids.
CREATE TABLE task (
    n           INTEGER PRIMARY KEY,
    collection  INTEGER NOT NULL,
    id          BLOB NOT NULL,
    message     INTEGER NOT NULL,
    thread      BLOB NOT NULL,
    date        INTEGER NOT NULL,
    status      TEXT NOT NULL,
    answered_by BLOB,
    kind        TEXT NOT NULL,
    due         INTEGER NOT NULL,
    due_words   TEXT NOT NULL,
    owed_by     TEXT NOT NULL,
    owed_to     TEXT NOT NULL,
    text        TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX task_by_id ON task (collection, id);
CREATE INDEX task_by_message ON task (message);
CREATE INDEX task_by_status ON task (collection, status, date, id);
CREATE INDEX task_by_thread ON task (collection, thread, status, date, id);

-- Each person who owes a task or is owed it. The last four columns are copies of the task's.
CREATE TABLE task_party (
    task       INTEGER NOT NULL,
    person     BLOB NOT NULL,
    collection INTEGER NOT NULL,
    status     TEXT NOT NULL,
    date       INTEGER NOT NULL,
    id         BLOB NOT NULL,
    PRIMARY KEY (task, person)
) STRICT, WITHOUT ROWID;
CREATE INDEX task_party_by_person ON task_party (collection, person, status, date, id);
