// Package store is the contract of a storage back end. A back end keeps and
// finds what it is given; identity, threading and ranking are written once,
// above it. Package storetest holds the suite that every back end passes.
package store

import (
	"context"
	"errors"

	"github.com/skein/skein/internal/base/model"
)

// ErrNoRoom says that the disk is too full.
var ErrNoRoom = errors.New("there is not enough room on the disk")

// A Backend is an open store. It and its collections are safe for concurrent
// use, also by several processes.
type Backend interface {
	// Collection returns a handle without touching the store. A collection comes
	// into being with its first write, and reads as empty until then.
	Collection(name string) Collection
	// Backlogged returns the names of the collections that have chunks without a vector.
	Backlogged(ctx context.Context) ([]string, error)
	// Collections returns the names of all collections that were ever written, in any order.
	Collections(ctx context.Context) ([]string, error)
	// CollectionsWith returns the names of the collections that have a record, in any order.
	CollectionsWith(ctx context.Context, kind model.RecordKind, key string) ([]string, error)
	// Identity is the same for all that have this store open, by whatever name, and differs from another store's.
	Identity(ctx context.Context) (string, error)
	// Scrub leaves nothing in the store's files of what was deleted or replaced before
	// the call, if the files are the back end's own. It may take as long as copying
	// them, and keep writers waiting. After an error it is safe to call again.
	Scrub(ctx context.Context) error
	// CheckScrubRoom returns an error that wraps [ErrNoRoom] if the disk is too full for Scrub.
	CheckScrubRoom(ctx context.Context) error
	Close() error
}

// A Reader reads one collection. Nothing in another collection is ever returned
// or counted, or takes up room under a limit, even if it is asked for by id.
// What is absent is left out, and is no error.
type Reader interface {
	// State is cheap enough to call for every query.
	State(ctx context.Context) (State, error)
	// Messages returns each selected message once, in any order.
	Messages(ctx context.Context, q Selection) ([]*model.Message, error)
	// Records returns the selected records in the order of their keys, or in the reverse if q is Backward.
	Records(ctx context.Context, q RecordQuery) ([]model.Record, error)
	// Memories returns the ids of the memories that pass f, by falling date and then by
	// falling id. A limit of 0 returns all. A filter of memories has no dates, and at
	// most [MaxMemoryFacets] facets.
	Memories(ctx context.Context, f Filter, limit int) ([]model.ID, error)
	// Holders returns, for each of any number of terms, some message that holds it and is not among
	// the excepted ones, or None.
	Holders(ctx context.Context, terms []string, except []model.ID) ([]model.ID, error)
}

// A Plan reads a collection, from one goroutine, and decides what to write.
type Plan func(ctx context.Context, r Reader) (*model.Changeset, error)

// A View is a collection, or a part of one, as search reads it. A read may see part
// of a commit, but never a message without its thread.
type View interface {
	Reader
	FindingsReader
	Name() string

	// List returns one page of messages, ordered by date and then by id.
	List(ctx context.Context, p Page) ([]*model.Message, error)
	// Entries returns one for each message that passes f, in any order. Unless most is 0, it stops at so many.
	Entries(ctx context.Context, f Filter, most int) ([]Entry, error)
	// Threads returns the named threads, in any order.
	Threads(ctx context.Context, ids []model.ID) ([]model.Thread, error)

	// CountTerms returns, for each term, how many messages that pass f hold it,
	// counting no further than most. There are at most 64 terms.
	CountTerms(ctx context.Context, terms []string, most int, f Filter) ([]int, error)
	// Match returns the messages that hold any of the terms, by falling BM25, or
	// those with the chunks nearest to the vector, nearest first.
	Match(ctx context.Context, q MatchQuery) ([]Match, error)
	// Evidence returns what ranking needs to know of each selected message, once,
	// in any order.
	Evidence(ctx context.Context, q EvidenceQuery) ([]Evidence, error)

	// People returns the selected people, by falling count of messages and then by id.
	// Under a filter they have no Name, since it may be from a message that fails.
	People(ctx context.Context, q PeopleQuery) ([]Presence, error)
}

// A Collection is the only way to a store's data. Its memories take no part in any method
// about messages, but share their backlog and their Embedding.
type Collection interface {
	View

	// Update runs plan and applies its changeset in one durable transaction,
	// during which nobody else writes to the collection. If plan fails, Update
	// returns an error that wraps plan's. Then, and if the changeset is empty,
	// nothing at all is written. plan may run again if the transaction is lost.
	Update(ctx context.Context, plan Plan) error

	// Tally counts the messages that pass a filter, and their chunks without a vector.
	Tally(ctx context.Context, f Filter) (messages, pending int, err error)
	// Backlog returns up to limit chunks that have no vector, by rising priority.
	Backlog(ctx context.Context, limit int) ([]Pending, error)
	// Vectors returns those that the chunks have, each once, in any order. They are as exact
	// as the store keeps them, so one that is written back is kept as it was, even an empty one.
	Vectors(ctx context.Context, chunks []model.ID) ([]model.Vector, error)

	// TallyMemories counts the memories that pass f, and those of them that hold each term.
	TallyMemories(ctx context.Context, terms []string, f Filter) (MemoryTally, error)
	// MatchMemories returns the q.Limit memories with the best scores, in any order. The choice
	// may be approximate, but there are fewer only if no more match.
	MatchMemories(ctx context.Context, q MemoryQuery) ([]model.ID, error)
	// MemoryEntries returns the named memories' entries as they were written.
	MemoryEntries(ctx context.Context, ids []model.ID) (map[model.ID]model.MemoryEntry, error)

	// Stats counts the collection's nodes and edges.
	Stats(ctx context.Context) (Stats, error)
	// Inspect describes each way in which the back end's own layout is broken: a
	// node without its edges, an edge without its end or into another collection,
	// a person, thread or placeholder with no message, an index or counter that
	// is out of step.
	Inspect(ctx context.Context) (faults []string, err error)
}

// State is what a collection knows about itself.
type State struct {
	// Revision rises by one with each Update that writes.
	Revision int64
	Messages int
	Memories int
	// Embedding is zero until a changeset sets it.
	Embedding model.Embedding
	// Pending counts the chunks that have no vector. PendingMemories of them belong to
	// memories, and the rest to messages and their files.
	Pending, PendingMemories int
}

// Stats are a collection's counts. They leave out memories and their chunks.
type Stats struct {
	Messages int `json:"messages"`
	Threads  int `json:"threads"`
	// ReplyEdges counts those that end at a stored message.
	ReplyEdges   int `json:"reply_edges"`
	Placeholders int `json:"placeholders"`
	People       int `json:"people"`
	Chunks       int `json:"chunks"`
	Pending      int `json:"pending_embeddings"`
	// Rejects counts the records of that kind.
	Rejects int `json:"rejects"`
}
