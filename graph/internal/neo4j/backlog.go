package neo4j

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

var selectBacklog = scanBy("c", "SkeinChunk", "backlog") + `
	WITH c ORDER BY c.collection, c.backlog LIMIT $limit
	WITH c, head([(a:SkeinAttachment)-[:HAS_CHUNK]->(c) | a]) AS a
	RETURN c.id, CASE WHEN a IS NULL THEN head([(m:SkeinMessage)-[:HAS_CHUNK]->(c) | m.id])
		ELSE head(COLLECT { MATCH (m:SkeinMessage)-[:HAS_ATTACHMENT]->(a) RETURN m.id LIMIT 1 }) END,
		c.start, c.end, a.digest, c.priority`

var selectMemoryBacklog = scanBy("c", "SkeinMemoryChunk", "backlog") + `
	WITH c LIMIT $limit RETURN c.id, head([(m:SkeinMemory)-[:HAS_CHUNK]->(c) | m.id]), c.text`

func (c *collection) Backlog(ctx context.Context, limit int) ([]store.Pending, error) {
	rows, err := c.consistentQuery(ctx, selectBacklog, fields{"limit": limit})
	if err != nil {
		return nil, fmt.Errorf("read the backlog: %w", err)
	}
	backlog := each(rows, func(r row) store.Pending {
		return store.Pending{Chunk: r.id(0), Message: r.id(1), Span: r.span(2), File: r.text(4)}
	})
	ahead, _ := slices.BinarySearchFunc(rows, model.MemoryPriority, func(r row, priority int) int {
		return cmp.Compare(r.number(5), priority)
	})
	rows, err = c.consistentQuery(ctx, selectMemoryBacklog, fields{"limit": limit - ahead})
	if err != nil {
		return nil, fmt.Errorf("read the backlog of memories: %w", err)
	}
	memories := each(rows, func(r row) store.Pending { return store.Pending{Chunk: r.id(0), Memory: r.id(1), Text: r.text(2)} })
	backlog = slices.Insert(backlog, ahead, memories...)
	return backlog[:min(len(backlog), limit)], nil
}
