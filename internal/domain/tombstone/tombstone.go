// Package tombstone recognises what was forgotten, without keeping any of its text. It keeps
// forgotten messages from being stored again, and removes their words from quotes in other mail.
//
// A tombstone is a record of hashes. Its key is something by which later mail can point at
// forgotten mail: a Message-ID, a sender's address or a subject. A message is checked only against
// the tombstones that it points at. So mail that merely has the same words is never edited, and
// the cost does not grow with the number of tombstones.
//
// Start reading at [Set.Forget], which writes a tombstone, and then [Set.KeepsOut] and
// [Set.Redact], which use them. trace.go finds the tombstones that a message points at, and
// quotes.go decides which of its words go.
//
// Terms:
//   - A run is six words in a row. Text is recognised by the hashes of its runs.
//   - A mark is the part of a hash that is stored.
//   - A lead is a reference from one tombstone to another.
//   - To strike a word is to flag it for removal. To redact is to replace struck words with "[forgotten]".
//   - A mention is forgotten text, or a forgotten name, in a message that points at no tombstone. See [Search].
package tombstone

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/model"
)

// A Tombstone is the value of one record. It has no ids in it, so it is valid in any collection.
// It only ever grows, so two with the same key can be merged.
type Tombstone struct {
	// Copies recognise the forgotten message when a source offers it again.
	Copies marks `json:"copies,omitempty"`
	// Words are removed from the quotes in the messages that point here.
	Words marks `json:"words,omitempty"`
	// Leads are the keys of further tombstones. A message that points here points at those too.
	Leads []string `json:"leads,omitempty"`
	// Before is when a person was forgotten. Their earlier messages are kept out, and later ones are not.
	Before time.Time `json:"before,omitzero"`
	// Mentions, under a mentionKey, are the words that an admin has removed from a message that
	// stays. Under a senderKey they are the person's names, for a later [Search].
	Mentions marks `json:"mentions,omitempty"`
}

// merge adds other to t, and reports whether t has gained anything.
func (t *Tombstone) merge(other *Tombstone) bool {
	size := func() int { return len(t.Copies) + len(t.Words) + len(t.Leads) + len(t.Mentions) }
	sizeBefore := size()
	t.Copies = t.Copies.union(other.Copies)
	t.Words = t.Words.union(other.Words)
	t.Leads = model.Union(t.Leads, other.Leads)
	t.Mentions = t.Mentions.union(other.Mentions)
	if other.Before.After(t.Before) {
		t.Before = other.Before
		return true
	}
	return size() > sizeBefore
}

// messageKey is the key of a forgotten message, or of a reply that points at one.
func messageKey(kind, messageID string) string { return model.Digest("message", kind, messageID) }

// senderKey is the key of the tombstone that leads to all forgotten messages of one sender.
func senderKey(handle string) string { return model.Digest("sender", handle) }

// topicKey is the key of the tombstone that leads to a sender's forgotten mail with one subject.
// Replies without reply headers use it. The sender is empty for a list's mail, which anyone may answer.
func topicKey(topic, sender string) string { return model.Digest("topic", topic, sender) }

// ownKey is the key under which one message keeps the leads that it no longer shows itself. For
// example, an inferred reply edge disappears when the parent is forgotten.
func ownKey(m *model.Message) string {
	return model.Digest("own", m.Kind, m.MessageID, m.Digest)
}

// unseenKey is the key of a forgotten person's mail that was never stored.
func unseenKey(messageID string) string { return model.Digest("unseen", messageID) }

// mentionKey is the key of a message's Mentions.
func mentionKey(m *model.Message) string {
	return model.Digest("mention", m.Kind, m.MessageID, m.From.Address)
}

// A mark is the first six bytes of a hash. That makes a chance match unlikely, even among
// the words of all of one sender's mail.
type mark uint64

const markBytes = 6

func (h hash) mark() mark { return mark(h >> (64 - 8*markBytes)) }

// marks are a sorted set, so their order reveals nothing about the text.
type marks []mark

func (ms marks) has(h hash) bool {
	_, found := slices.BinarySearch(ms, h.mark())
	return found
}

func (ms marks) union(other marks) marks {
	both := slices.Concat(ms, other)
	slices.Sort(both)
	return slices.Compact(both)
}

func marksOf(hashes []hash) marks {
	unsorted := make(marks, len(hashes))
	for i, h := range hashes {
		unsorted[i] = h.mark()
	}
	return unsorted.union(nil)
}

func (ms marks) MarshalText() ([]byte, error) {
	var packed []byte
	for _, m := range ms {
		packed = append(packed, binary.LittleEndian.AppendUint64(nil, uint64(m))[:markBytes]...)
	}
	return base64.StdEncoding.AppendEncode(nil, packed), nil
}

func (ms *marks) UnmarshalText(text []byte) error {
	packed, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil || len(packed)%markBytes != 0 {
		return errors.New("a tombstone's hashes are damaged")
	}
	for chunk := range slices.Chunk(packed, markBytes) {
		var padded [8]byte
		copy(padded[:], chunk)
		*ms = append(*ms, mark(binary.LittleEndian.Uint64(padded[:])))
	}
	return nil
}
