// Package tombstone recognises what was forgotten, without keeping any of its text.
//
// A tombstone is a record of hashes, stored under something by which later mail can point
// at forgotten mail: a Message-ID, a sender's address, or a subject. A message is checked
// only against the tombstones that it points at. So mail that merely has the same words is
// never touched, and the number of tombstones does not slow it down.
package tombstone

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/model"
)

// A Tombstone holds in any collection. It only ever grows, so two under one key can be merged.
type Tombstone struct {
	// Copies recognise the forgotten message when a source offers it again.
	Copies marks `json:"copies,omitempty"`
	// Words are taken out of the quotes in the messages that point here.
	Words marks `json:"words,omitempty"`
	// Leads are the keys of further tombstones. Whatever points here points at those too.
	Leads []string `json:"leads,omitempty"`
	// Before keeps out what a forgotten person wrote earlier. They may write again.
	Before time.Time `json:"before,omitzero"`
	// Mentions are the words that an admin has had taken out of one message that stays. For a
	// forgotten person they are their names, by which a later search finds them.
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

// messageKey is the key of a forgotten message, or of a reply that leads to one.
func messageKey(kind, messageID string) string { return model.Digest("message", kind, messageID) }

// senderKey leads to the forgotten messages of one sender.
func senderKey(handle string) string { return model.Digest("sender", handle) }

// topicKey leads to the forgotten mail with a subject, for a reply that has lost its headers.
// The sender is empty for a list's mail, which anyone may answer.
func topicKey(topic, sender string) string { return model.Digest("topic", topic, sender) }

// ownKey keeps what one message points at where its text no longer shows it, such as an inferred
// parent, which threading loses with that parent.
func ownKey(m *model.Message) string {
	return model.Digest("own", m.Kind, m.MessageID, m.Digest)
}

// unseenKey is the key of a forgotten person's mail that was never stored.
func unseenKey(messageID string) string { return model.Digest("unseen", messageID) }

// mentionKey is the key of a message's Mentions.
func mentionKey(m *model.Message) string {
	return model.Digest("mention", m.Kind, m.MessageID, m.From.Address)
}

// A mark is as much of a hash as is stored. Six bytes make a chance match unlikely even
// among the words of a sender's whole mail.
type mark uint64

const markBytes = 6

func (h hash) mark() mark { return mark(h >> (64 - 8*markBytes)) }

// marks are a sorted set, so their order tells nothing about the text.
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
