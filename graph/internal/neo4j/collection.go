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
	// shedChunks is the constant, except in tests.
	shedChunks int
}

func newCollection(b *backend, name string) *collection {
	return &collection{reader: reader{b.alone(neo4j.AccessModeRead).within(name)}, backend: b, name: name, shedChunks: shedChunks}
}

func (c *collection) Name() string { return c.name }

// A head is what a collection's SkeinCollection node holds.
type head struct {
	store.State
	// number sets the collection's terms and vectors apart. It is 0 until the first write.
	number int
	chunks int
	// sharedIndex says which kind of vector index the collection uses, and indexed
	// whether that has been built.
	sharedIndex, indexed bool
}

// The id of each collection's SkeinCollection node, as a Cypher literal.
const headID = "'collection'"

const returnHead = ` RETURN k.revision, k.messages, k.model, k.dimensions, k.pending, k.number, k.chunks, k.shared_index, k.indexed`

func readHead(r row) head {
	return head{
		State: store.State{
			Revision: int64(r.number(0)), Messages: r.number(1), Pending: r.number(4),
			Embedding: model.Embedding{Model: r.text(2), Dimensions: r.number(3)},
		},
		number: r.number(5), chunks: r.number(6), sharedIndex: r.flag(7), indexed: r.flag(8),
	}
}

func (h head) properties() fields {
	return fields{
		"revision": h.Revision, "messages": h.Messages, "pending": h.Pending,
		"model": h.Embedding.Model, "dimensions": h.Embedding.Dimensions,
		"number": h.number, "chunks": h.chunks, "shared_index": h.sharedIndex, "indexed": h.indexed,
	}
}

// errRollBack ends a transaction that has nothing to keep.
var errRollBack = errors.New("roll back")

// locked runs work in a transaction that keeps other writers out of the collection.
func (c *collection) locked(ctx context.Context, work func(querier, head) error) error {
	err := c.backend.lively(ctx, func(query querier) error {
		query = query.within(c.name)
		// Only a write takes the node's lock, which then lasts until the transaction ends.
		rows, err := query(ctx, `MERGE (k:SkeinCollection {collection: $collection, id: `+headID+`}) SET k.locked = true REMOVE k.locked`+returnHead, nil)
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
	former, err := c.update(ctx, plan, c.shedChunks)
	if !errors.Is(err, errShedFirst) {
		return err
	}
	if err := c.shedVectors(ctx, former); err != nil {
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
		if changes.Embedding != nil && h.chunks-h.Pending > mostDropped {
			return cmp.Or(checkEmbedding(*changes.Embedding), errShedFirst)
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
	case model.KeyRecord, model.LeaseRecord, model.CursorRecord:
		return reader{c.backend.alone(neo4j.AccessModeWrite).within(c.name)}.Records(ctx, q)
	}
	return c.reader.Records(ctx, q)
}

// whole is a querier for reads whose second column lies across an edge that
// every row has. Neo4j lets a reader see a commit half applied, so where the
// edge is missing, whole waits for the writer and reads again.
func (c *collection) whole(ctx context.Context, cypher string, params fields) ([]row, error) {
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
	return reader{c.whole}.Messages(ctx, q)
}

// A planError keeps the driver from taking a plan's io.EOF or timeout for a
// fault of its own connection.
type planError struct{ error }

func (e planError) Unwrap() error { return e.error }
