// Package model defines what Skein stores: messages, people, threads and records, and the
// [Changeset] that one transaction writes. It has no logic that needs a store.
//
// Start reading at [Message], and then [Changeset].
//
// Terms:
//   - A collection is one mailbox's or one team's data. Nothing is shared between collections.
//   - A source is a configured place that messages come from, such as an IMAP account.
//   - A copy is a message as one source shows it, and a [Sighting] records where that was.
//   - A claim is a reply header or a thread id in a message. See [Claims].
//   - A family is all messages with one Message-ID. If different mail reuses the id, the later
//     message is a twin of the first.
//   - A message's own text is what its sender wrote, without quotes and signature.
//   - A handle identifies a person: a mail address, a chat id, or a name within one chat.
package model

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/google/uuid"
)

// An ID names a node. It is a UUIDv5 of the node's collection and key, so the
// same input gives the same ids on every store. The zero ID means none.
type ID = uuid.UUID

// None is the zero ID.
var None ID

// CompareIDs orders ids as their text does.
func CompareIDs(a, b ID) int { return bytes.Compare(a[:], b[:]) }

// Distinct sorts ids in place, and returns each once.
func Distinct(ids []ID) []ID {
	slices.SortFunc(ids, CompareIDs)
	return slices.Compact(ids)
}

// All stored ids derive from rootNamespace, so it can never change.
var rootNamespace = uuid.MustParse("5c6b1f0e-8a3d-5e47-9b21-736b65696e00")

// A Namespace derives the ids of one collection.
type Namespace struct{ id ID }

// NamespaceOf returns the namespace of the named collection.
func NamespaceOf(collection string) Namespace {
	return Namespace{derive(rootNamespace, collection)}
}

// Message returns the id of the first message with a Message-ID. A placeholder has the id that
// its message will get.
func (n Namespace) Message(kind, messageID string) ID {
	return derive(n.id, "message", kind, messageID)
}

// Twin returns the id of a later, different message with the same Message-ID.
func (n Namespace) Twin(kind, messageID, variant string) ID {
	return derive(n.id, "twin", variant, kind, messageID)
}

// Person returns the id of the person with the given handle.
func (n Namespace) Person(handle string) ID { return derive(n.id, "person", handle) }

// Group returns the anchor at which messages with the same group key meet, such as a provider's thread id.
func (n Namespace) Group(key string) ID { return derive(n.id, "group", key) }

// File returns the id of the attached text with the given digest.
func (n Namespace) File(digest string) ID { return derive(n.id, "file", digest) }

// ChunkID returns the id of a chunk of a message or a file. It depends on the text to embed, so a
// changed chunk has a new id and can never get the old text's vector.
func ChunkID(owner ID, text string) ID { return derive(owner, "chunk", text) }

// ThreadOf returns the id of the thread that a message founds. It inverts the bits of the
// message's id, and [Founder] inverts them again.
//
// So every id that a thread ever had leads to a message, and from there to that message's current
// thread. Old thread ids keep working after a merge, without a table of aliases.
func ThreadOf(founder ID) ID {
	for i := range founder {
		if i != 6 && i != 8 { // These hold the UUID's version and variant.
			founder[i] ^= 0xff
		}
	}
	return founder
}

// Founder returns the id of the message from which a thread's id was derived.
func Founder(thread ID) ID { return ThreadOf(thread) }

// Digest returns a short ASCII key for strings of any length and content.
func Digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:12])
}

func derive(space ID, parts ...string) ID {
	return uuid.NewSHA1(space, []byte(strings.Join(parts, "\x00")))
}

// ByThread returns each thread's messages by date.
func ByThread(messages []*Message) map[ID][]*Message {
	members := map[ID][]*Message{}
	for _, m := range slices.SortedFunc(slices.Values(messages), Chronological) {
		members[m.Thread] = append(members[m.Thread], m)
	}
	return members
}

// IDsOf returns the ids of some messages, in their order.
func IDsOf(messages []*Message) []ID {
	ids := make([]ID, len(messages))
	for i, m := range messages {
		ids[i] = m.ID
	}
	return ids
}

// Keys returns the ids as the keys of records.
func Keys(ids []ID) []string {
	keys := make([]string, len(ids))
	for i, id := range ids {
		keys[i] = id.String()
	}
	return keys
}
