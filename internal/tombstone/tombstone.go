// Package tombstone recognises what was forgotten, without keeping any of it.
//
// A tombstone is a set of marks: keyed hashes of a message's identity, of a person's
// handles, and of lines and runs of words. They keep a copy from being stored again,
// and find the forgotten words in the replies that quote them.
package tombstone

import (
	"cmp"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/skein/skein/internal/fingerprint"
	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/store"
)

// A Tombstone is what one forgetting leaves. It holds in any collection.
type Tombstone struct {
	// Key is random, and shared by a collection's tombstones, so that a text is hashed once.
	Key   []byte `json:"key"`
	Marks []byte `json:"marks"`
	// Personal marks are of people's handles, addresses and names, the last two in phrases
	// of these Lengths. They hold for what was written before Time: a person may write again.
	Personal []byte    `json:"personal,omitempty"`
	Lengths  []int     `json:"lengths,omitempty"`
	Time     time.Time `json:"time"`
}

// Valid reports whether t has the form of a tombstone.
func (t *Tombstone) Valid() bool {
	return len(t.Key) == aes.BlockSize && len(t.Marks)%markBytes == 0 && len(t.Personal)%markBytes == 0 &&
		!slices.ContainsFunc(t.Lengths, func(n int) bool { return n < 1 })
}

// A hash stands for some words, or for a string. A mark is a hash under a key. Its
// lowest bit is free, and says whether the words were from a message's own text.
type (
	hash uint64
	mark uint64
)

const (
	markBytes      = 8
	ownBit    mark = 1
)

func hashOf(parts ...string) hash {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hash(binary.BigEndian.Uint64(sum[:]))
}

func handleHash(handle string) hash { return hashOf("person", handle) }

// fileHash knows a file by its text, or else by its name and size.
func fileHash(a model.Attachment) hash {
	return hashOf("file", cmp.Or(a.Digest, fmt.Sprint(a.Size, " ", a.Name)))
}

// identity hashes a message's key with each of some tokens. Any text under an id that
// its source owns is the same message.
func identity(m *model.Message, tokensOf func(*fingerprint.Print) []string) (hashes []hash) {
	var parsed *fingerprint.Print
	if !m.Editable {
		parsed = fingerprint.Parse(&m.Provenance)
	}
	for _, token := range tokensOf(parsed) {
		hashes = append(hashes, hashOf("message", m.Kind, m.MessageID, token))
	}
	return hashes
}

// A marker keys hashes. A block cipher does that at a tenth of an HMAC's cost, which
// counts where it is done for each word of each message.
type marker struct {
	cipher cipher.Block
	block  [aes.BlockSize]byte
}

func (k *marker) mark(h hash) mark {
	k.block = [aes.BlockSize]byte{}
	binary.BigEndian.PutUint64(k.block[:], uint64(h))
	k.cipher.Encrypt(k.block[:], k.block[:])
	return mark(binary.BigEndian.Uint64(k.block[:])) &^ ownBit
}

// A Mirror keeps a collection's [Set] current.
type Mirror = store.Mirror[Tombstone, *Set]

// MirrorOf returns an open store's mirror for a collection.
func MirrorOf(h *store.Handle, collection string) *Mirror {
	return store.MirrorOf(h, collection, model.TombstoneRecord, Gather)
}

// Gather returns the set of some stored tombstones.
func Gather(byKey map[string]*Tombstone) *Set { return NewSet(slices.Collect(maps.Values(byKey))...) }

// RecordKey returns the key of t's record, which is the same in every store.
func (t *Tombstone) RecordKey() string {
	return model.Digest(string(t.Key), string(t.Marks), string(t.Personal), t.Time.String())
}

// Plan adds to changes those of the tombstones that are not stored yet.
func Plan(ctx context.Context, r store.Reader, changes *model.Changeset, tombstones ...*Tombstone) error {
	for _, t := range tombstones {
		key := t.RecordKey()
		stored, err := r.Records(ctx, store.RecordQuery{Kind: model.TombstoneRecord, Keys: []string{key}})
		if err != nil {
			return err
		} else if len(stored) == 0 {
			changes.Records = append(changes.Records, model.JSONRecord(model.TombstoneRecord, key, t))
		}
	}
	return store.Announce(ctx, r, changes, model.TombstoneRecord)
}
