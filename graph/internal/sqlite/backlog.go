package sqlite

import (
	"context"
	"database/sql"
	"math"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

func (r reader) Backlog(ctx context.Context, most int) ([]store.Pending, error) {
	backlog, err := r.messageBacklog(ctx, 0, model.MemoryPriority, most)
	if err != nil {
		return nil, err
	}
	memories, err := r.memoryBacklog(ctx, most-len(backlog))
	if err != nil {
		return nil, err
	}
	backlog = append(backlog, memories...)
	rest, err := r.messageBacklog(ctx, model.MemoryPriority, math.MaxInt, most-len(backlog))
	return append(backlog, rest...), err
}

// messageBacklog returns the first chunks of messages and files whose priority is at least from, and below end.
func (r reader) messageBacklog(ctx context.Context, from, end, most int) ([]store.Pending, error) {
	return collect(ctx, r.db, `
		SELECT c.id, m.id, coalesce(file.digest, ''), c.start, c.stop
		FROM chunk c INDEXED BY backlog LEFT JOIN file ON file.n = -c.owner
		CROSS JOIN message m ON m.n = iif(c.owner > 0, c.owner, (SELECT min(message) FROM attachment WHERE file = -c.owner))
		WHERE c.collection = `+thisCollection+` AND c.vector IS NULL AND c.priority >= :from AND c.priority < :end
		ORDER BY c.priority `+limit(":limit"),
		r.args("from", from, "end", end, "limit", most),
		func(rows *sql.Rows, p *store.Pending) error {
			return rows.Scan(&p.Chunk, &p.Message, &p.File, &p.Start, &p.End)
		})
}

// memoryBacklog returns the chunks of the first memories that have no vector.
func (r reader) memoryBacklog(ctx context.Context, most int) ([]store.Pending, error) {
	sets, err := r.tagged(ctx, []string{pendingTag})
	if err != nil {
		return nil, err
	}
	var first []int64
	for n := range sets[0].all() {
		if len(first) == most {
			break
		}
		first = append(first, n)
	}
	const chunks = "SELECT m.chunk, m.id, m.chunk_text FROM json_each(?) wanted CROSS JOIN memory m ON m.n = wanted.value"
	return collect(ctx, r.db, chunks, []any{numberList(first)}, func(rows *sql.Rows, p *store.Pending) error {
		return rows.Scan(&p.Chunk, &p.Memory, &p.Text)
	})
}
