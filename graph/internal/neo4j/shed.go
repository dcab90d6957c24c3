package neo4j

import (
	"context"
	"errors"
	"fmt"
)

// shedChunks is how many chunks lose their vectors in one transaction, which must fit the server's heap.
const shedChunks = 10_000

// errShedFirst ends a transaction that would drop too many vectors.
var errShedFirst = errors.New("shed the vectors first")

// shedVectors returns the collection's chunks to the backlog, a page in each transaction, so
// that a new embedding has few left to drop. In between the collection is whole, with fewer
// vectors of its former model.
func (c *collection) shedVectors(ctx context.Context, former head) error {
	for after, more := "", true; more; {
		var last string
		err := c.locked(ctx, func(query querier, h head) error {
			last = ""
			if h.Embedding != former.Embedding { // Another process has finished.
				return errRollBack
			}
			rows, err := query(ctx, scan("c", "SkeinChunk")+`AND c.id > $after
				WITH c ORDER BY c.collection ASC, c.id ASC LIMIT $limit
				WITH c, c.backlog IS NULL AS embedded
				CALL (c, embedded) { WITH c WHERE embedded SET c.backlog = c.priority REMOVE c.embedding, c.refused, c:`+h.vectorLabel()+` }
				RETURN max(c.id), sum(toInteger(embedded))`, fields{"after": after, "limit": c.shedChunks})
			if err != nil {
				return err
			}
			last = rows[0].text(0)
			h.Pending = h.Pending + rows[0].number(1)
			return (&writer{query: query, head: h}).putHead(ctx)
		})
		if err != nil {
			return fmt.Errorf("drop vectors: %w", err)
		}
		after = last
		more = last != ""
	}
	return nil
}
