package neo4j

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

type collection struct {
	reader
	backend *backend
	name    string
	// resetBatch is the constant, except in tests.
	resetBatch int
}

func newCollection(b *backend, name string) *collection {
	return &collection{
		reader:  reader{b.perStatement(neo4j.AccessModeRead).within(name)},
		backend: b, name: name, resetBatch: resetBatch,
	}
}

func (c *collection) Name() string { return c.name }

// errRollBack ends a transaction that has nothing to keep.
var errRollBack = errors.New("roll back")

// locked runs work in a transaction that keeps other writers out of the collection.
func (c *collection) locked(ctx context.Context, work func(querier, head) error) error {
	err := c.backend.withHeartbeat(ctx, func(query querier) error {
		query = query.within(c.name)
		// Only a write takes the node's lock, which then lasts until the transaction ends.
		rows, err := query(ctx, `MERGE (k:SkeinCollection {collection: $collection, id: `+headID+`})
			SET k.locked = true REMOVE k.locked`+returnHead, nil)
		if err != nil {
			return fmt.Errorf("lock the collection: %w", err)
		}
		return work(query, readHead(rows[0]))
	})
	if errors.Is(err, errRollBack) {
		return nil
	}
	return err
}

func (c *collection) Update(ctx context.Context, plan store.Plan) error {
	former, err := c.update(ctx, plan, c.resetBatch)
	if !errors.Is(err, errTooManyVectors) {
		return err
	}
	if err := c.dropVectorsInBatches(ctx, former); err != nil {
		return err
	}
	_, err = c.update(ctx, plan, math.MaxInt)
	return err
}

// update refuses to drop more than mostDropped vectors, and returns the head that it found.
func (c *collection) update(ctx context.Context, plan store.Plan, mostDropped int) (found head, err error) {
	err = c.locked(ctx, func(query querier, h head) error {
		changes, err := plan(ctx, reader{query})
		if err != nil {
			return planError{err}
		}
		if changes == nil || changes.Empty() {
			return errRollBack
		}
		found = h
		if changes.Embedding != nil && h.chunks.embedded()+h.memoryChunks.embedded() > mostDropped {
			return cmp.Or(checkEmbedding(*changes.Embedding), errTooManyVectors)
		}
		w := &writer{query: query, backend: c.backend, head: h, Changeset: changes, elements: map[node]string{}}
		return w.apply(ctx)
	})
	return found, err
}

// Records asks a cluster's leader for the kinds of which a stale one would do harm. The
// answer's bookmark also brings this process's later reads up to date, so a request whose
// key has been checked sees what any other process had committed by then.
func (c *collection) Records(ctx context.Context, q store.RecordQuery) ([]model.Record, error) {
	switch q.Kind {
	case model.KeyRecord, model.LeaseRecord, model.CursorRecord, model.FollowerRecord:
		return reader{c.backend.perStatement(neo4j.AccessModeWrite).within(c.name)}.Records(ctx, q)
	case model.FeedRecord:
		return c.feedRecords(ctx, q)
	}
	return reader{c.consistentQuery}.Records(ctx, q)
}

// feedRecords returns a change only once its commit is wholly visible, since whoever reads it
// looks its message up next. Taking the lock waits for that.
func (c *collection) feedRecords(ctx context.Context, q store.RecordQuery) ([]model.Record, error) {
	records, err := reader{c.consistentQuery}.Records(ctx, q)
	if err != nil || !q.Scan || len(records) == 0 {
		return records, err
	}
	if err := c.locked(ctx, func(querier, head) error { return errRollBack }); err != nil {
		return nil, err
	}
	return records, nil
}

// consistentQuery is for reads whose second column is a property, or lies across an edge,
// that every row has. Neo4j lets a reader see a commit half applied, so where that
// is missing, it waits for the writer and reads again.
func (c *collection) consistentQuery(ctx context.Context, cypher string, params fields) ([]row, error) {
	rows, err := c.query(ctx, cypher, params)
	if errorCode(err) != "EntityNotFound" && !slices.ContainsFunc(rows, func(r row) bool { return r[1] == nil }) {
		return rows, err
	}
	err = c.locked(ctx, func(query querier, _ head) error {
		rows, err = query(ctx, cypher, params)
		return cmp.Or(err, errRollBack)
	})
	return rows, err
}

func (c *collection) Messages(ctx context.Context, q store.Selection) ([]*model.Message, error) {
	return reader{c.consistentQuery}.Messages(ctx, q)
}

// A planError keeps the driver from taking a plan's io.EOF or timeout for a
// fault of its own connection.
type planError struct{ error }

func (e planError) Unwrap() error { return e.error }
