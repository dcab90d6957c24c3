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
