// Package sink is the one path from a connector to the graph.
//
// It gives each message its identity, merges copies, derives reply edges and
// threads, and commits each batch with its cursor in one transaction. A batch with
// very much text takes several, in order, and its cursor is in the last. Any order,
// batching, repetition or interruption of the same input ends in the same graph,
// and what is unchanged is not written again.
package sink

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/google/uuid"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/graph"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
)

// ErrCursorMoved says that another process has synced the same stream meanwhile.
// Nothing is lost: the next Sync resumes where that one stopped.
var ErrCursorMoved = errors.New("another process is syncing the same source; run again when it is done")

// A Source is a connector under a name.
type Source struct {
	// Name marks the source's sightings and keeps its cursors apart from others'.
	Name string
	// Collection receives each stream that names no other.
	Collection string
	Connector  connectors.Connector
	// Restore accepts the lines of a Skein export, whose sightings, links, fingerprints and
	// memories are then taken on trust. Without it they are rejected. Set it only for the operator's own files.
	Restore bool
	// Run marks the sightings that this Sync adds. Empty means a new UUID.
	Run string
	// Writer and Trace say in the audit log who writes, and for which request. The
	// writer also marks the sightings. Empty means "local".
	Writer, Trace string
}

// A Summary counts what became of a run's items.
type Summary struct {
	New       int `json:"new"`
	Updated   int `json:"updated"`
	Unchanged int `json:"unchanged"`
	Rejected  int `json:"rejected"`
	// Held counts those of the new and updated that the write gate keeps out of recall.
	Held int `json:"held,omitempty"`
	// Forgotten counts the copies that a tombstone or the collection's retention kept out.
	Forgotten int `json:"forgotten,omitempty"`
	// LeftOut counts the drafts, junk, trash and the like that the source did not hand over.
	LeftOut int `json:"left_out,omitempty"`
	// Memories counts those that an export has added. Its other memories count as unchanged or as forgotten.
	Memories int `json:"memories,omitempty"`
	// Policies counts the new collections that have taken their policy from an export.
	Policies int `json:"policies,omitempty"`
}

// Plus returns the sum of two summaries.
func (s Summary) Plus(t Summary) Summary {
	s.New += t.New
	s.Updated += t.Updated
	s.Unchanged += t.Unchanged
	s.Rejected += t.Rejected
	s.Held += t.Held
	s.Forgotten += t.Forgotten
	s.LeftOut += t.LeftOut
	s.Memories += t.Memories
	s.Policies += t.Policies
	return s
}

// Sync runs the source's connector once and commits what it emits. The summary
// covers what was committed, also when there is an error.
//
// Messages are found by keyword as soon as their batch is committed. Their chunks
// join the backlog that `skein embed` works off.
func Sync(ctx context.Context, into *graph.Store, source Source) (Summary, error) {
	if source.Name == "" || source.Connector == nil {
		return Summary{}, errors.New("a source needs a name and a connector")
	}
	source.Run = cmp.Or(source.Run, uuid.NewString())
	source.Writer = cmp.Or(source.Writer, audit.Local)
	r := &run{
		Source: source, store: (*store.Handle)(into),
		cursors: map[connectors.Stream]string{}, histories: map[string]*audit.History{},
	}
	err := source.Connector.Sync(ctx, r.cursor, r.emit)
	return r.summary, err
}

// A run is one call of Sync.
type run struct {
	Source
	store *store.Handle

	mu sync.Mutex
	// cursors holds the value of each stream's cursor as this run last saw it.
	cursors map[connectors.Stream]string
	summary Summary

	// histories holds what each collection has forgotten, once an export has brought it memories. importing guards them.
	importing sync.Mutex
	histories map[string]*audit.History
}

func (r *run) cursor(ctx context.Context, stream connectors.Stream) (string, error) {
	stream.Collection = cmp.Or(stream.Collection, r.Collection)
	collection, err := r.store.Collection(stream.Collection)
	if err != nil {
		return "", connectors.Permanent(err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	cursor, err := readCursor(ctx, collection, r.streamKey(stream))
	if err != nil {
		return "", err
	}
	r.cursors[stream] = cursor
	return cursor, nil
}

func (r *run) count(s Summary) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.summary = r.summary.Plus(s)
}

func (r *run) lastCursor(stream connectors.Stream) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.cursors[stream]
}

func (r *run) noteCursor(stream connectors.Stream, cursor string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cursors[stream] = cursor
}

// streamKey names a stream among the records of its collection.
func (r *run) streamKey(stream connectors.Stream) string { return model.CursorKey(r.Name, stream.Name) }
