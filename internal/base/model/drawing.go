package model

import "time"

// A MemoryNode is a memory as a node of the graph. Like a [Link], it mirrors a record
// for those who query the graph themselves, and a store without such users ignores it.
type MemoryNode struct {
	ID                                       ID
	Text, Type, Subject, Key, Status, Writer string
	Observed                                 time.Time
	// FormerStatus is the Status before the changeset, or empty for a new memory. It is not stored.
	FormerStatus string
	// DerivedFrom names messages and memories, and Supersedes memories. They replace
	// the node's earlier edges. One that is absent once the changeset is applied gets
	// no edge, and an edge goes with either of its ends.
	DerivedFrom, Supersedes []ID
}
