package sqlite

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

func (r reader) Stats(ctx context.Context) (store.Stats, error) {
	count := func(table, where string) string {
		return "(SELECT count(*) FROM " + table + " WHERE collection = " + thisCollection + " AND " + where + ")"
	}
	var s store.Stats
	err := r.db.QueryRowContext(ctx, "SELECT "+
		count("message", "true")+", "+count("thread", "true")+", "+count("message", "parent_stored")+", "+
		count("placeholder", "true")+", "+count("person", "true")+", "+count("chunk", "true")+", "+
		count("chunk", "vector IS NULL")+", "+count("record", "kind = :reject"),
		r.args("reject", string(model.RejectRecord))...,
	).Scan(&s.Messages, &s.Threads, &s.ReplyEdges, &s.Placeholders, &s.People, &s.Chunks, &s.Pending, &s.Rejects)
	return s, explain(err)
}

// Each inspection selects the rows x of a table that break an invariant.
var inspections = []struct{ fault, table, broken string }{
	{"messages without their text", "message", "n NOT IN (SELECT message FROM content)"},
	{
		"messages missing from the full-text index", "message",
		"n NOT IN (SELECT id FROM words_docsize) OR n NOT IN (SELECT id FROM facet_docsize) OR n NOT IN (SELECT message FROM pairs)",
	},
	{
		"messages whose thread is missing", "message",
		"thread NOT IN (SELECT id FROM thread WHERE collection = " + thisCollection + ")",
	},
	{
		"replies whose parent is missing", "message",
		"parent_stored AND parent NOT IN (SELECT id FROM message WHERE collection = " + thisCollection + ")",
	},
	{"replies whose placeholder is missing", "message", `NOT parent_stored AND parent IS NOT NULL
		AND parent NOT IN (SELECT id FROM placeholder WHERE collection = ` + thisCollection + ")"},
	{
		"messages with a missing person", "message",
		`EXISTS (SELECT 1 FROM participant LEFT JOIN person ON person.n = participant.person
		WHERE participant.message = x.n AND person.collection IS NOT x.collection)`,
	},
	{"messages with a missing file", "message", `EXISTS (SELECT 1 FROM attachment LEFT JOIN file ON file.n = attachment.file
		WHERE attachment.message = x.n AND file.collection IS NOT x.collection)`},
	{"threads without a message", "thread", "id NOT IN (SELECT thread FROM message WHERE collection = " + thisCollection + ")"},
	{"placeholders without a reply", "placeholder", `id NOT IN (SELECT parent FROM message
		WHERE collection = ` + thisCollection + " AND parent IS NOT NULL AND NOT parent_stored)"},
	{"people without a message", "person", "NOT EXISTS (SELECT 1 FROM participant WHERE person = x.n)"},
	{
		"files without a message", "file",
		"NOT EXISTS (SELECT 1 FROM attachment a JOIN message m ON m.n = a.message WHERE a.file = x.n)",
	},
	{
		"chunks without a message", "chunk",
		"owner >= 0 AND NOT EXISTS (SELECT 1 FROM message WHERE n = x.owner AND collection = x.collection)",
	},
	{
		"chunks without a file", "chunk",
		"owner < 0 AND NOT EXISTS (SELECT 1 FROM file WHERE n = -x.owner AND collection = x.collection)",
	},
	{
		"chunks whose vector is missing", "chunk",
		"vector != " + emptyVector + " AND NOT EXISTS (SELECT 1 FROM vector WHERE n = x.vector)",
	},
	{"vectors without a chunk", "vector", "NOT EXISTS (SELECT 1 FROM chunk WHERE owner = x.owner AND vector = x.n)"},
	{"vectors of the wrong length", "vector", "length(bytes) != (SELECT dimensions FROM collection WHERE n = x.collection)"},
	{"memories with a vector of the wrong length", "memory", `EXISTS (SELECT 1 FROM memory_vector v
		WHERE v.n = x.n AND length(v.bytes) NOT IN (0, (SELECT dimensions FROM collection WHERE n = x.collection)))`},
	{"vectors without a memory", "(SELECT n, n >> 32 AS collection FROM memory_vector)", "n NOT IN (SELECT n FROM memory)"},
	{"counters of memories that are out of step", "(SELECT n AS collection, memories, pending_memories FROM collection)", `
		memories != (SELECT count(*) FROM memory WHERE collection = x.collection) OR
		pending_memories != (SELECT count(*) FROM memory WHERE collection = x.collection
		AND n NOT IN (SELECT n FROM memory_vector))`},
	{"messages whose findings have another thread or date", "message", findingsLag},
	{"messages with a missing entity", "message", `EXISTS (SELECT 1 FROM mention LEFT JOIN entity ON entity.n = mention.entity
		WHERE mention.message = x.n AND entity.collection IS NOT x.collection)`},
	{"entities without a message", "entity", "NOT EXISTS (SELECT 1 FROM mention WHERE entity = x.n)"},
	{"entities with a missing message", "entity", `EXISTS (SELECT 1 FROM mention LEFT JOIN message m ON m.n = mention.message
		WHERE mention.entity = x.n AND m.id IS NOT mention.id)`},
	{
		"entities whose counters are out of step", "entity",
		"(messages, threads) != (SELECT count(*), count(DISTINCT thread) FROM mention WHERE entity = x.n)",
	},
	{"tasks without a message", "task", "NOT EXISTS (SELECT 1 FROM message WHERE n = x.message AND collection = x.collection)"},
	{"tasks that are missing from a person's list", "task", `EXISTS (
		SELECT 1 FROM (SELECT value FROM json_each(x.owed_by) UNION ALL SELECT value FROM json_each(x.owed_to))
		WHERE value IS NOT NULL AND unhex(value, '-') NOT IN (SELECT person FROM task_party WHERE task = x.n))`},
	{
		"entries in people's lists that are out of step with their task", "task_party",
		"NOT EXISTS (SELECT 1 FROM task WHERE n = x.task AND id = x.id AND status = x.status AND date = x.date)",
	},
	{"counters that are out of step", "(SELECT n AS collection, messages, pending FROM collection)", `
		messages != (SELECT count(*) FROM message WHERE collection = x.collection) OR
		pending != (SELECT count(*) FROM chunk WHERE collection = x.collection AND vector IS NULL)`},
}

func (c *collection) Inspect(ctx context.Context) ([]string, error) {
	snapshot, err := c.backend.readers.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return nil, explain(err)
	}
	defer snapshot.Rollback() //nolint:errcheck // Nothing was written.
	return reader{db: snapshot, name: c.name}.inspect(ctx)
}

func (r reader) inspect(ctx context.Context) ([]string, error) {
	// FTS5's own check trusts the connection's cached list of segments, and calls a
	// sound index corrupt if another connection has merged them. A search renews it.
	const renew = "SELECT (SELECT count(*) FROM words('none')) + (SELECT count(*) FROM facet('none'))"
	if err := r.db.QueryRowContext(ctx, renew).Scan(new(int)); err != nil {
		return nil, explain(err)
	}
	faults, err := collect(ctx, r.db,
		"SELECT 'the file is damaged: ' || quick_check FROM pragma_quick_check WHERE quick_check != 'ok'", nil, scanValue[string])
	if err != nil || len(faults) > 0 {
		return faults, err
	}
	for _, i := range inspections {
		var n int
		query := "SELECT count(*) FROM " + i.table + " x WHERE x.collection = " + thisCollection + " AND (" + i.broken + ")"
		if err := r.db.QueryRowContext(ctx, query, r.args()...).Scan(&n); err != nil {
			return nil, fmt.Errorf("look for %s: %w", i.fault, explain(err))
		}
		if n > 0 {
			faults = append(faults, fmt.Sprintf("%s: %d", i.fault, n))
		}
	}
	ofMemories, err := r.inspectMemories(ctx)
	return append(faults, ofMemories...), err
}
