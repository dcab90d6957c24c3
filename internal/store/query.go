package store

import (
	"time"

	"github.com/skein/skein/internal/base/model"
)

// A Selection is the union of its parts, each of any length.
type Selection struct {
	IDs []model.ID
	// TwinsOf selects the messages whose TwinOf is one of these.
	TwinsOf []model.ID
	// Threads selects every message in these threads.
	Threads []model.ID
	// Filter narrows all of the above.
	Filter Filter
	// Bodies asks for each message's Body, which is otherwise left empty.
	Bodies bool
	// Attached asks for the Body's Attached as well, which is nil where there is no file.
	Attached bool
}

// A RecordQuery selects records of one kind: those under Keys, and those whose
// keys start with Prefix if Scan is set.
type RecordQuery struct {
	Kind   model.RecordKind
	Keys   []string
	Scan   bool
	Prefix string
	// After and Limit, where set, page a scan without Keys.
	After string
	Limit int
	// Backward pages such a scan by falling key. After then selects the keys below it.
	Backward bool
}

// A Filter narrows a query before any limit applies. The zero Filter passes
// every message.
type Filter struct {
	// A message passes if it has every facet in With and none in Without.
	With, Without []string
	// HasRareFacet is a hint that few messages have all of With. It changes no answer.
	HasRareFacet bool
	// It must also have one or more of the facets of each set in Any.
	Any [][]string
	// After is inclusive and Before exclusive. Where either is set, a message
	// without a date fails.
	After, Before time.Time
	Wording
}

// A Wording is the part of a [Filter] that looks at a message's [model.Words]. It has at most
// [MaxWording] terms and bits, and no empty set. A filter of memories has none.
type Wording struct {
	// A message must hold a term of each set in Terms, and none of NotTerms.
	// In Terms, one that ends in "*" stands for all that begin so.
	Terms    [][]string
	NotTerms []string
	// Its Pairs must have a bit of each set in PairBits.
	PairBits [][]uint32
}

// MaxWording keeps a query within Lucene's limit of clauses.
const MaxWording = 500

// IsZero reports whether w passes every message.
func (w Wording) IsZero() bool { return len(w.Terms)+len(w.NotTerms)+len(w.PairBits) == 0 }

// IsZero reports whether f passes every message.
func (f Filter) IsZero() bool {
	return len(f.With)+len(f.Without)+len(f.Any) == 0 && f.After.IsZero() && f.Before.IsZero() && f.Wording.IsZero()
}

// A Page asks for up to Limit messages. One without a date counts as the oldest.
type Page struct {
	Filter      Filter
	NewestFirst bool
	// Resume is the last message of the page before, or nil for the first page.
	Resume *model.Message
	Limit  int
	// Bodies and Attached are as in a [Selection].
	Bodies, Attached bool
}

// MaxMemoryFacets is the most facets in one filter of memories.
const MaxMemoryFacets = 500

// A MemoryTally counts the memories that pass a filter.
type MemoryTally struct {
	// Pending of the Memories are on the backlog.
	Memories, Pending int
	// Holders says, for each term, how many of the Memories hold it.
	Holders []int
}

// A MemoryQuery scores the memories that pass Filter: by the weights of the Terms that each
// holds, plus its cosine with Vector where it has a vector. With Terms, a memory must hold one
// of them, and without, it must have a vector. With neither, the query matches nothing.
type MemoryQuery struct {
	// Terms are at most 64.
	Terms  []WeightedTerm
	Vector []float32
	Filter Filter
	Limit  int
}

// A WeightedTerm adds its Weight, which is above 0, to the score of a memory that holds it.
type WeightedTerm struct {
	Term   string
	Weight float64
}

// A MatchQuery has up to 64 Terms or a Vector of the collection's Embedding. With
// neither, it matches nothing.
type MatchQuery struct {
	Terms  []string
	Vector []float32
	Filter Filter
	// Limit bounds the messages for Terms, and the chunks for a Vector. A search
	// by vector may be approximate. A file's chunk matches the earliest message that
	// has the file and passes Filter.
	Limit int
}

// A Match is a candidate for ranking. No message is matched twice.
type Match struct{ Message, Thread model.ID }

// An Entry is what it takes to count a message.
type Entry struct {
	Match
	Date time.Time
}

// An EvidenceQuery selects, of the messages that pass Filter, the named ones and
// the first PerThread, in the order of [Collection.List], of each named thread.
type EvidenceQuery struct {
	Messages  []model.ID
	Threads   []model.ID
	PerThread int
	// Around also selects, for each named chat message, this many of its thread before
	// it and as many after it, in that order and of those that pass Filter.
	Around int
	Filter Filter
	// Vector, if not nil, is compared with each chunk of the selected messages and their files.
	Vector []float32
}

// Evidence is a message as ranking sees it.
type Evidence struct {
	Match
	Kind    string
	Date    time.Time
	Profile []byte
	// Embedded is true if the query had a vector and so has some chunk of the
	// message. Nearest is then the closest such chunk, and Cosine its cosine, from
	// -1 to 1, within 0.01.
	Embedded bool
	Nearest  model.Span
	// File is the digest of the file that Nearest lies in, or empty for the own text.
	File   string
	Cosine float64
}

// Pending is a chunk on the backlog.
type Pending struct {
	// For a file's chunk, Message is any that has the file.
	Chunk, Message model.ID
	// File is the digest of the chunk's file, or empty for the own text.
	File string
	model.Span
	// Memory is set instead of Message for a memory's chunk, which comes with its Text.
	Memory model.ID
	Text   string
}

// A PeopleQuery selects, of the people in messages that pass Filter, those with the
// given IDs, or all if there are none.
type PeopleQuery struct {
	IDs    []model.ID
	Filter Filter
	// Limit, if set, keeps those with the most messages, and then the lowest ids.
	Limit int
}

// A Presence is a person with the counts of their messages that pass a filter.
type Presence struct {
	model.Person
	// Messages counts each message once, whatever the roles. Sent is a part of it.
	Messages, Sent int
}
