package memory

import (
	"context"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
)

// A Store is one collection's memories. An open store keeps them all in memory. It is safe for
// concurrent use.
type Store struct {
	collection store.Collection
	embedder   func(context.Context) (embedder.Embedder, error)
	mirror     *store.RecordCache[record, *book]
}

// NewStore returns a shelf that calls open whenever it needs the model.
func NewStore(h *store.Handle, c store.Collection, open func(context.Context) (embedder.Embedder, error)) *Store {
	return &Store{c, open, store.CacheOf(h, c.Name(), model.MemoryRecord, bookOf)}
}

// find returns the memory with an id, if the agent may look at it.
func (b *book) find(agent Agent, id string) (*record, error) {
	parsed, _ := uuid.Parse(strings.TrimSpace(id))
	r := b.byID[parsed]
	if r == nil || !agent.sees(b, r) {
		return nil, errNoSuchMemory
	}
	return r, nil
}

func (s *Store) show(b *book, agent Agent, r *record) Memory {
	standing := b.standings(agent.Name, time.Time{})[r.ID]
	if standing == nil {
		standing = b.own(r)
	}
	return present(s.collection.Name(), r, standing, time.Time{})
}

// update runs one audited transaction, and returns the book that it leaves.
func (s *Store) update(ctx context.Context, agent Agent, action string, change func(context.Context, store.Reader, *Edit) error) (after *book, err error) {
	err = s.collection.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		before, err := s.mirror.Load(ctx, r)
		if err != nil {
			return nil, err
		}
		e := newEdit(before)
		changes := &model.Changeset{}
		if err := change(ctx, r, e); err != nil {
			return nil, err
		}
		if after, _, err = e.plan(ctx, r, changes); err != nil {
			return nil, err
		}
		return changes, audit.Append(ctx, r, changes, audit.Entry{Actor: audit.Actor{By: agent.Writer, Trace: agent.Trace}, Action: action})
	})
	return after, err
}

// change is update for one memory that the agent may look at.
func (s *Store) change(ctx context.Context, agent Agent, action, id string, change func(*Edit, *record) error) (Memory, error) {
	var found *record
	after, err := s.update(ctx, agent, action, func(_ context.Context, _ store.Reader, e *Edit) (err error) {
		if found, err = e.before.find(agent, id); err != nil {
			return err
		}
		return change(e, found)
	})
	if err != nil {
		return Memory{}, err
	}
	return s.show(after, agent, after.byID[found.ID]), nil
}

// open returns the book and one memory in it. A view narrows as in a [Query].
func (s *Store) open(ctx context.Context, agent Agent, id string, view store.View) (*book, *record, error) {
	b, err := s.mirror.Load(ctx, s.collection)
	if err != nil {
		return nil, nil, err
	}
	r, err := b.find(agent, id)
	if err != nil {
		return nil, nil, err
	}
	if kept, err := within(ctx, view, []*record{r}); err != nil {
		return nil, nil, err
	} else if len(kept) == 0 {
		return nil, nil, errNoSuchMemory
	}
	return b, r, nil
}

// Get returns a memory, whatever its status.
func (s *Store) Get(ctx context.Context, agent Agent, id string, view store.View) (Memory, error) {
	b, r, err := s.open(ctx, agent, id, view)
	if err != nil {
		return Memory{}, err
	}
	return s.show(b, agent, r), nil
}
