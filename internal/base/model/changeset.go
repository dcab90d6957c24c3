package model

import (
	"fmt"
	"math"
	"time"
)

// A Changeset is everything that one transaction writes to one collection.
//
// It is consistent as a whole, not in any order of its parts: an edge may end
// at a node that the same changeset creates, and a dropped thread or placeholder
// loses its last edge in it. No node appears twice.
type Changeset struct {
	Writes []Write
	// Moves give new edges to messages that are not in Writes.
	Moves []Move
	// Reindexed are messages that are not in Writes.
	Reindexed []Reindex
	// DropMessages go with all that derives from them. Their replies are in Moves.
	DropMessages []ID

	// Threads are created or updated.
	Threads     []Thread
	DropThreads []ID
	// Placeholders are created. One that is dropped may share its id with a
	// message that is written: that is the parent arriving.
	Placeholders     []Placeholder
	DropPlaceholders []ID

	// Records are set, or deleted where the value is nil.
	Records []Record
	// Links are drawn or erased.
	Links []Link
	// Memories are created or replaced.
	Memories     []MemoryNode
	DropMemories []ID
	// NoLongerShared are the dropped or held memories that every agent could read until now. Only the change feed uses it.
	NoLongerShared []ID

	// Findings replace those of their messages. Any for a message that is not stored are ignored.
	// A changeset with Findings or TaskStates writes and drops no message.
	Findings []Findings
	// TaskStates replace those of the stored tasks with these ids, after Findings are written. An absent task is ignored.
	TaskStates map[ID]TaskState

	// Embedding, if set, becomes the collection's. All earlier vectors go, and
	// their chunks return to the backlog, before Vectors are written.
	Embedding *Embedding
	// Vectors take their chunks off the backlog. One whose chunk is gone, or has
	// a vector already, is ignored.
	Vectors []Vector
}

// Empty reports whether the changeset would write nothing.
func (c *Changeset) Empty() bool {
	parts := len(c.Writes) + len(c.Moves) + len(c.DropMessages) + len(c.Threads) + len(c.DropThreads) +
		len(c.Placeholders) + len(c.DropPlaceholders) + len(c.Records) + len(c.Links) +
		len(c.Memories) + len(c.DropMemories) + len(c.Vectors) + len(c.Reindexed) + len(c.Findings) + len(c.TaskStates)
	return parts == 0 && c.Embedding == nil
}

// A Write creates a message or replaces a stored one, placement included.
type Write struct {
	*Message
	// New is true if the message is not stored yet. It then has Content.
	New bool
	// Facets are the strings by which filters select the message. They hold no
	// white space and are at most 200 bytes long.
	Facets []string
	// Content is nil if only Details and Placement changed. Body is then ignored.
	Content *Content
}

// Content is what derives from a message's text and addresses. Writing it
// replaces the Body, the earlier Content and the message's attachment nodes.
type Content struct {
	Words
	// Chunks that are stored already keep their vector or their place in the
	// backlog, and take the new offsets.
	Chunks []Chunk
	// People are distinct by role and id. A person is created on first mention,
	// bears the greatest [Participant.RankedName] among the mentions that are stored,
	// and goes with the last mention.
	People []Participant
	// Files are distinct by id.
	Files []File
}

// Words are what a search by words knows of a message.
type Words struct {
	// Terms go to the full-text index as they are, repeats included. A term is 1
	// to 40 bytes of lower-case letters, digits and marks.
	Terms []string
	// Profile is the ranker's summary of the message, opaque to the store.
	Profile []byte
	// Pairs is a bitmap that a filter can test. Bit n is bit n%8 of byte n/8, counted
	// round and round, so that any n is in range. An empty bitmap has no bit set.
	Pairs []byte
}

// A Reindex replaces a stored message's facets and words, and changes nothing else.
type Reindex struct {
	ID     ID
	Facets []string
	Words
}

// A File is the text of an attachment. All messages that attach the same text share
// it, with its chunks and their vectors. It is stored with the first of them and
// goes with the last; a file that is stored already is left as it is.
type File struct {
	ID ID
	// Digest is that of the message's attachments which hold this text.
	Digest string
	Text   string
	Chunks []Chunk
}

// A Move changes a stored message's placement.
type Move struct {
	ID ID
	Placement
}

// A Thread sums up the messages that their claims connect.
type Thread struct {
	ID ID
	// Subject is as [SubjectOf] gives it.
	Subject string
	Count   int
	// Latest is the date of the latest message, or zero.
	Latest time.Time
}

// A Placeholder stands for a parent that has not arrived.
type Placeholder struct {
	ID        ID
	MessageID string
}

// A Role is the edge between a person and a message.
type Role string

// The roles, named as their edges are.
const (
	Sent Role = "SENT"
	To   Role = "TO"
	Cc   Role = "CC"
	Bcc  Role = "BCC"
)

// A Link is the SAME_AS edge between two people. It mirrors a record, for those who
// query the graph themselves: no read of a store depends on it, and a store that has
// no such users ignores it. Either person may have no message yet.
type Link struct {
	From, To Person
	Erase    bool
}

// A Person is one handle.
type Person struct {
	ID ID
	Address
}

// A Chunk is a stretch of a message's own text, or of a file's, that gets one vector.
type Chunk struct {
	ID ID
	Span
	// Priority orders the backlog, lowest first. It is not negative.
	Priority int
}

// A Span is a range of bytes in such a text.
type Span struct{ Start, End int }

// An Embedding says what made a collection's vectors.
type Embedding struct {
	Model      string
	Dimensions int
}

// A Vector has unit length and the dimensions of the collection's Embedding. One
// without Values says that the model has none for the chunk. That chunk leaves the
// backlog until the next Embedding, and no search finds it by meaning.
type Vector struct {
	Chunk  ID
	Values []float32
}

// Cosine is 0 for vectors of different lengths, such as the empty one of a text that the model refused.
func Cosine(a, b []float32) float64 {
	if len(a) != len(b) || len(a) == 0 {
		return 0
	}
	var dot, aSquares, bSquares float64
	for i := range a {
		x := float64(a[i])
		y := float64(b[i])
		dot += x * y
		aSquares += x * x
		bSquares += y * y
	}
	return dot / math.Sqrt(aSquares*bSquares)
}

// IsEmpty reports whether v has no Values.
func (v Vector) IsEmpty() bool { return len(v.Values) == 0 }

// Check returns an error unless v has Values that fit a collection with Embedding e.
func (v Vector) Check(e Embedding) error {
	if len(v.Values) != e.Dimensions {
		return fmt.Errorf("a vector has %d values, and the collection's have %d", len(v.Values), e.Dimensions)
	}
	var squares float64
	for _, x := range v.Values {
		squares += float64(x) * float64(x)
	}
	if math.IsNaN(squares) || math.Abs(squares-1) > 0.01 {
		return fmt.Errorf("a vector has length %.3g, not 1", math.Sqrt(squares))
	}
	return nil
}
