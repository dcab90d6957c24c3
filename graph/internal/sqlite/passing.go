package sqlite

import (
	"context"
	"fmt"
	"sync"

	"github.com/skein/skein/internal/store"
)

// maxSubsets bounds how many filters' results a collection remembers.
const maxSubsets = 64

// A subset is the part of a collection that passes a filter. It takes a scan to
// find, so all steps of a search share it, as do later searches until the next write.
type subset struct {
	messages, pending int
	// owners has a bit for each message and file, by its number as an owner of chunks.
	// It is nil if all pass.
	owners map[int64]uint64
}

func (s subset) has(owner int64) bool {
	return s.owners == nil || s.owners[owner>>6]&(1<<(owner&63)) != 0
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
}

// entry returns the place of a filter's subset, as of a revision or later.
func (c *subsetCache) entry(revision int64, key string) *subsetEntry {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil || c.revision < revision || len(c.entries) >= maxSubsets {
		c.revision, c.entries = max(c.revision, revision), map[string]*subsetEntry{}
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
		return h, subset{messages: h.Messages, pending: h.Pending}, err
	}
	where, args := filter(f, c.args())
	e := c.subsets.entry(h.Revision, fmt.Sprintf("%s %#v", where, args))
	e.Lock()
	defer e.Unlock()
	if e.owners == nil {
		e.subset, err = c.findSubset(ctx, where, args)
	}
	return h, e.subset, err
}

func (c *collection) findSubset(ctx context.Context, where string, args []any) (subset, error) {
	var messages, files, backlog numbers
	err := c.db.QueryRowContext(ctx, `SELECT
		(SELECT group_concat(n) FROM message m WHERE collection = `+here+where+`),
		(SELECT group_concat(-f.n) FROM file f WHERE f.collection = `+here+` AND EXISTS (
			SELECT 1 FROM attachment a CROSS JOIN message m ON m.n = a.message WHERE a.file = f.n`+where+`)),
		(SELECT group_concat(owner) FROM chunk INDEXED BY backlog WHERE collection = `+here+` AND vector IS NULL)`,
		args...).Scan(&messages, &files, &backlog)
	if err != nil {
		return subset{}, explain(err)
	}
	s := subset{messages: len(messages), owners: map[int64]uint64{}}
	for _, owner := range append(messages, files...) {
		s.owners[owner>>6] |= 1 << (owner & 63)
	}
	for _, owner := range backlog {
		if s.has(owner) {
			s.pending++
		}
	}
	return s, nil
}

func (c *collection) Tally(ctx context.Context, f store.Filter) (messages, pending int, err error) {
	_, s, err := c.passing(ctx, f)
	return s.messages, s.pending, err
}
