// Package governtest adds memories, holds and forgetting to a test's collection. It is apart from
// package graphtest so that the packages it imports can use that in their own tests.
package governtest

import (
	"context"
	"errors"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/govern/forget"
	"github.com/skein/skein/internal/govern/review"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/testkit/graphtest"
)

// Admin is an agent with every right.
var Admin = memory.Agent{Name: "ops", Writer: "ops/1", Trust: model.Approved, Admin: true, Vault: true}

// A Collection is a collection of one test's own. Its methods fail the test.
type Collection struct {
	graphtest.Collection
	t graphtest.T
}

// NewCollection returns an empty collection.
func NewCollection(t graphtest.T, s graphtest.Store) Collection {
	return Collection{s.NewCollection(t), t}
}

// In returns the collection of the same name in another store.
func (c Collection) In(s graphtest.Store) Collection { return Collection{s.Named(c.t, c.Name()), c.t} }

func (c Collection) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatalf("%v", err)
	}
}

// Handle returns the collection's store.
func (c Collection) Handle() *store.Handle { return (*store.Handle)(c.Store) }

// MemoryStore returns the collection's memories, without a model.
func (c Collection) MemoryStore() *memory.Store {
	noModel := func(context.Context) (embedder.Embedder, error) { return nil, errors.New("no model") }
	return memory.NewStore(c, noModel)
}

// Remember writes a memory as [Admin].
func (c Collection) Remember(in memory.Input) model.ID {
	c.t.Helper()
	receipt, err := c.MemoryStore().Remember(c.t.Context(), Admin, in, lookup.Stored)
	c.must(err)
	return receipt.ID
}

// AllMemories returns every memory, whatever its status.
func (c Collection) AllMemories() map[model.ID]memory.Memory {
	c.t.Helper()
	all := map[model.ID]memory.Memory{}
	for page, err := range memory.Pages(c.t.Context(), c) {
		c.must(err)
		for _, record := range page {
			m, err := c.MemoryStore().Get(c.t.Context(), Admin, record.ID().String(), nil)
			c.must(err)
			all[m.ID] = m
		}
	}
	return all
}

func (c Collection) queue() review.Queue {
	return review.Queue{Collection: c, Memories: c.MemoryStore(), Agent: Admin}
}

// Hold holds a message or a memory.
func (c Collection) Hold(id string) {
	c.t.Helper()
	_, err := c.queue().Hold(c.t.Context(), review.Selection{IDs: []string{id}})
	c.must(err)
}

// Release releases a held message or memory.
func (c Collection) Release(id string) {
	c.t.Helper()
	_, err := c.queue().Release(c.t.Context(), review.Selection{IDs: []string{id}})
	c.must(err)
}

// Forget forgets a target of one of [forget.Types].
func (c Collection) Forget(targetType, id string) {
	c.t.Helper()
	plan, err := forget.Prepare(c.t.Context(), c.Handle(), c, Admin, forget.Target{Type: targetType, ID: id})
	c.must(err)
	_, err = plan.Run(c.t.Context())
	c.must(err)
}
