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
