-- Format 2 has records that a reader of format 1 would misread.

-- The name that a message offers for a person, behind its rank, and the greatest of those.
ALTER TABLE participant ADD COLUMN ranked_name TEXT NOT NULL DEFAULT '';
ALTER TABLE person ADD COLUMN ranked_name TEXT NOT NULL DEFAULT '';
ALTER TABLE person DROP COLUMN name;
