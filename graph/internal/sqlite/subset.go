package sqlite

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/skein/skein/internal/store"
)

// maxSubsets bounds how many filters' results a collection remembers.
const maxSubsets = 64

// A subset is the part of a collection that passes a filter. It takes a scan to
// find, so all steps of a search share it, as do later searches until the next write.
type subset struct {
	messages int
	// owners has a bit for each message and file, by its number as an owner of chunks.
	// It is nil if all pass.
	owners bitmap
}

func (s subset) has(owner int64) bool {
	return s.owners == nil || s.owners.has(owner)
}

type subsetCache struct {
	mu       sync.Mutex
	revision int64
	entries  map[string]*subsetEntry
}

// A subsetEntry is locked while it is filled, so that those who want it wait for one scan.
type subsetEntry struct {
	sync.Mutex
	subset
	// pending is nil until it is first asked for.
	pending *int
}

// entry returns the place of a filter's subset, as of a revision or later.
func (c *subsetCache) entry(revision int64, f store.Filter) *subsetEntry {
	where, args := filter(f, nil)
	key := fmt.Sprintf("%s %#v", where, args)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil || c.revision < revision || len(c.entries) >= maxSubsets {
		c.revision = max(c.revision, revision)
		c.entries = map[string]*subsetEntry{}
	}
	if c.entries[key] == nil {
		c.entries[key] = &subsetEntry{}
	}
	return c.entries[key]
}

// passing returns the collection's header, and its subset for a filter.
func (c *collection) passing(ctx context.Context, f store.Filter) (header, subset, error) {
	h, err := c.header(ctx)
	if err != nil || f.IsZero() {
		return h, subset{messages: h.Messages}, err
	}
	e := c.cache().subsets.entry(h.Revision, f)
	e.Lock()
	defer e.Unlock()
	if e.owners == nil {
		e.subset, err = c.findSubset(ctx, f)
	}
	return h, e.subset, err
}

func (r reader) findSubset(ctx context.Context, f store.Filter) (subset, error) {
	var messages, files numbers
	passing, args := allPassing(f, r.args())
	err := r.db.QueryRowContext(ctx, `WITH passing AS MATERIALIZED (SELECT m.n`+passing+`) SELECT
		(SELECT group_concat(n) FROM passing),
		(SELECT group_concat(-file) FROM passing CROSS JOIN attachment ON message = n)`, args...).Scan(&messages, &files)
	if err != nil {
		return subset{}, explain(err)
	}
	s := subset{messages: len(messages), owners: bitmap{}}
	for _, owner := range append(messages, files...) {
		s.owners.add(owner)
	}
	return s, nil
}

func (c *collection) Tally(ctx context.Context, f store.Filter) (messages, pending int, err error) {
	h, s, err := c.passing(ctx, f)
	if err != nil || h.Pending == 0 || f.IsZero() {
		return s.messages, h.Pending, err
	}
	e := c.cache().subsets.entry(h.Revision, f)
	e.Lock()
	defer e.Unlock()
	if e.pending == nil {
		var backlog numbers
		err := c.db.QueryRowContext(ctx, `SELECT group_concat(owner) FROM chunk INDEXED BY backlog
			WHERE collection = ? AND vector IS NULL`, h.n).Scan(&backlog)
		if err != nil {
			return 0, 0, explain(err)
		}
		e.pending = new(len(slices.DeleteFunc(backlog, func(owner int64) bool { return !s.has(owner) })))
	}
	return s.messages, *e.pending, nil
}
