package model

// A Change says what one commit did to one message or memory. It holds ids and no text, so
// whoever reads it looks the item up, and finds it as it is by then.
type Change struct {
	Type ChangeType `json:"type"`
	ID   ID         `json:"id"`
	// Thread is the message's thread after the change, if the message is then in the graph.
	Thread ID `json:"thread,omitzero"`
	// FormerThread is the thread that the message has left, by being moved, held or removed.
	FormerThread ID `json:"former_thread,omitzero"`
	// Status is the memory's status after the change, unless the memory is removed. A feed's opening listing has none.
	Status string `json:"status,omitempty"`
	// NewText says that a changed message has another text or subject, and not only other details or another parent.
	NewText bool `json:"new_text,omitempty"`
	// WasShared says that every agent could read the memory until this change removed or held it.
	WasShared bool `json:"was_shared,omitempty"`
}

// A ChangeType names a kind of [Change].
type ChangeType string

// The types of change.
const (
	// MessageAdded says that a message has entered the graph: it is new, or it was held and is released.
	MessageAdded ChangeType = "message.added"
	// MessageChanged says that a message in the graph has another text, other details or another parent.
	MessageChanged ChangeType = "message.changed"
	// MessageMoved says that a message is in another thread. Its parent may be another too.
	MessageMoved ChangeType = "message.moved"
	// MessageHeld says that a message is kept out of the graph, on arrival or later.
	MessageHeld ChangeType = "message.held"
	// MessageRemoved says that a message, held or not, is no longer stored.
	MessageRemoved ChangeType = "message.removed"

	// MemoryWritten says that a memory is new, or has changed in itself or in its status.
	MemoryWritten ChangeType = "memory.written"
	// MemorySuperseded is MemoryWritten for a memory that another has replaced.
	MemorySuperseded ChangeType = "memory.superseded"
	// MemoryRemoved says that a memory is no longer stored.
	MemoryRemoved ChangeType = "memory.removed"
)

// ChangeTypes lists them.
var ChangeTypes = []ChangeType{
	MessageAdded, MessageChanged, MessageMoved, MessageHeld, MessageRemoved, MemoryWritten, MemorySuperseded, MemoryRemoved,
}

// MemoryChange returns the change that says that a memory is stored with a status.
func MemoryChange(id ID, status string) Change {
	if status == "superseded" {
		return Change{Type: MemorySuperseded, ID: id, Status: status}
	}
	return Change{Type: MemoryWritten, ID: id, Status: status}
}
