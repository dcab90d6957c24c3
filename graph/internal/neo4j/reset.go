package neo4j

import (
	"context"
	"errors"
	"fmt"

	"github.com/skein/skein/internal/base/model"
)

// resetBatch is how many chunks lose their vectors in one transaction, which must fit the server's heap.
const resetBatch = 10_000

// errTooManyVectors ends a transaction that would drop too many vectors.
var errTooManyVectors = errors.New("too many vectors to drop in one transaction")

// dropVectorsInBatches returns the collection's chunks to the backlog, a page in each transaction, so
// that a new embedding has few left to drop. In between the collection is whole, with fewer
// vectors of its former model.
func (c *collection) dropVectorsInBatches(ctx context.Context, former head) error {
	for set := range former.chunkSets() {
		for after := ""; ; {
			last, err := c.dropVectorPage(ctx, former.embedding, set, after)
			if err != nil {
				return fmt.Errorf("drop vectors: %w", err)
			}
			if last == "" {
				break
			}
			after = last
		}
	}
	return nil
}

// dropVectorPage drops the vectors of the chunks after an id, in the set with an index in [head.chunkSets].
// It returns the last id of the page, or "" if nothing is left to do.
func (c *collection) dropVectorPage(
	ctx context.Context, former model.Embedding, setIndex int, after string,
) (last string, err error) {
	err = c.locked(ctx, func(query querier, h head) error {
		last = ""
		set := h.chunkSets()[setIndex]
		if h.embedding != former || set.embedded() == 0 { // Another process may have finished.
			return errRollBack
		}
		rows, err := query(ctx, scan("c", set.label)+`AND c.id > $after
			WITH c ORDER BY c.collection ASC, c.id ASC LIMIT $limit
			WITH c, c.backlog IS NULL AS embedded
			CALL (c, embedded) { WITH c WHERE embedded`+h.toBacklog(*set)+`}
			RETURN max(c.id), sum(toInteger(embedded))`, fields{"after": after, "limit": c.resetBatch})
		if err != nil {
			return err
		}
		last = rows[0].text(0)
		set.pending += rows[0].number(1)
		w := &writer{query: query, head: h}
		return w.putHead(ctx)
	})
	return last, err
}
