package model

import "time"

// MemoryPriority is the [Chunk.Priority] of every memory's chunk. On the backlog, memories
// come after live mail and before a backfill.
const MemoryPriority = 1

// A MemoryNode is all that derives from a memory's record: its entry in the store's index,
// and its node for those who query the graph themselves. A store that has no such users
// keeps only the entry.
type MemoryNode struct {
	ID    ID
	Entry MemoryEntry

	Text, Type, Subject, Key, User, Status, Writer string
	Observed                                       time.Time
	// FormerStatus is the Status before the changeset, or empty for a new memory. It is not stored.
	FormerStatus string
	// DerivedFrom names messages and memories, and Supersedes memories. They replace
	// the node's earlier edges. One that is absent once the changeset is applied gets
	// no edge, and an edge goes with either of its ends.
	DerivedFrom, Supersedes []ID
	// Mentions replace the node's earlier ones. They are only drawn: no query of entities counts them.
	Mentions []Entity
}

// A MemoryEntry holds what a memory is found by.
type MemoryEntry struct {
	// Date orders a listing.
	Date time.Time
	// Terms are as in [Content], and Facets as in [Write]. Both are sorted and distinct.
	Terms, Facets []string
	// Chunk is the id of the memory's one chunk, and ChunkText what is embedded for it.
	// While the id stays, the chunk keeps its vector or its place on the backlog.
	Chunk     ID
	ChunkText string
}
