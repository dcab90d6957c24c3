package model

import (
	"encoding/json"
	"time"
)

// A Record is a small value under a key: a cursor, a reject, an anchor.
type Record struct {
	Kind RecordKind
	// Key is ASCII of at most 200 bytes: hash what comes from outside.
	Key string
	// Value is UTF-8, and not empty.
	Value []byte
}

// JSONRecord returns a record that holds value, which must be one that JSON can.
func JSONRecord(kind RecordKind, key string, value any) Record {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return Record{Kind: kind, Key: key, Value: encoded}
}

// A RecordKind is a lower-case word that keeps the keys of records apart.
type RecordKind string

// The kinds of record.
const (
	// CursorRecord holds a stream's cursor.
	CursorRecord RecordKind = "cursor"
	// RejectRecord holds a [Reject].
	RejectRecord RecordKind = "reject"
	// AnchorRecord holds the thread of the messages that claim an absent message
	// or a group, so that the next one to name it finds them.
	AnchorRecord RecordKind = "anchor"
	// TopicRecord lists the threads that have a subject.
	TopicRecord RecordKind = "topic"
	// SightingRecord leads from a provider's id to its message.
	SightingRecord RecordKind = "sighting"
	// UnsightedRecord names the source that took a message's last sighting.
	UnsightedRecord RecordKind = "unsighted"
	// SuccessorRecord leads from a removed message to another of its thread, so
	// that a thread id which it founded still resolves.
	SuccessorRecord RecordKind = "successor"
	// DeletedRecord marks a message that its author has deleted.
	DeletedRecord RecordKind = "deleted"
	// ChatRecord leads from an id that a chat's line comes with to the one that it is stored under.
	ChatRecord RecordKind = "chat"
	// LinkRecord says that two handles are one person, or that they are not.
	LinkRecord RecordKind = "link"
	// HeldRecord holds the messages under one source's id that are kept out of the graph.
	HeldRecord RecordKind = "held"
	// MemoryRecord holds a memory.
	MemoryRecord RecordKind = "memory"
	// TombstoneRecord holds the hashes by which a forgotten message or sender is recognised.
	TombstoneRecord RecordKind = "forgotten"
	// Format1TombstoneRecord holds the keyed hashes of all that one command forgot in format 1.
	Format1TombstoneRecord RecordKind = "tombstone"
	// PolicyRecord holds the collection's policy, and JobRecord a forgetting or a
	// rollback that is not finished.
	PolicyRecord RecordKind = "policy"
	JobRecord    RecordKind = "job"
	// CacheLogRecord lists the latest changes to the records of some kind, for their mirrors.
	CacheLogRecord RecordKind = "news"

	// AuditRecord holds an entry of the chain of writes, or the chain's head.
	AuditRecord RecordKind = "audit"

	// KeyRecord and ReadsRecord are in the system collection. They hold a key, and a
	// batch of some collection's logged reads.
	KeyRecord   RecordKind = "key"
	ReadsRecord RecordKind = "reads"
	// RunRecord, PartRecord and FetchRecord are there too. They hold
	// a source's runs, the state of its parts, and the items that it has yet to fetch.
	RunRecord   RecordKind = "run"
	PartRecord  RecordKind = "part"
	FetchRecord RecordKind = "fetch"
	// LeaseRecord is there too, and says which running process works on what. It means
	// nothing in a copy of the store.
	LeaseRecord RecordKind = "lease"
)

// A Reject is an item of a source from which no message could be salvaged.
type Reject struct {
	Source string    `json:"source"`
	Place  string    `json:"place"`
	Cause  string    `json:"cause"`
	Time   time.Time `json:"time"`
}

// DeletionKey is the key of the record that a message's author has deleted it. It holds in any collection.
func DeletionKey(kind, messageID string) string { return Digest(kind, messageID) }
