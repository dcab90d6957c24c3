package tombstone

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/fingerprint"
	"github.com/skein/skein/internal/text/quote"
)

// A Format1 is a tombstone of format 1: keyed hashes of all that one command forgot. It cannot
// be converted, since it does not tell which hash is of which message. So a message that points
// at any of that mail is checked against all of its words.
type Format1 struct {
	Key []byte `json:"key"`
	// Marks are of messages' identities and words. The lowest bit is set for an author's own words.
	Marks []byte `json:"marks"`
	// Personal marks are of people's handles and names, which hold for what was written before Time.
	Personal []byte    `json:"personal,omitempty"`
	Lengths  []int     `json:"lengths,omitempty"`
	Time     time.Time `json:"time"`
}

const (
	// format1Key stands among a message's pointers for all tombstones of format 1.
	format1Key       = "format1"
	format1MarkBytes = 8
	ownWordsBit      = 1
)

// Valid reports whether t has the form of a tombstone.
func (t *Format1) Valid() bool {
	return len(t.Key) == aes.BlockSize && len(t.Marks)%format1MarkBytes == 0 && len(t.Personal)%format1MarkBytes == 0
}

// RecordKey returns the key of t's record, which is the same in every store.
func (t *Format1) RecordKey() string {
	return model.Digest(string(t.Key), string(t.Marks), string(t.Personal), t.Time.String())
}

// SaveFormat1 adds to changes those of the tombstones that are not stored yet.
func SaveFormat1(ctx context.Context, r store.Reader, changes *model.Changeset, tombstones []*Format1) error {
	for _, t := range tombstones {
		key := t.RecordKey()
		stored, err := r.Records(ctx, store.RecordQuery{Kind: model.Format1TombstoneRecord, Keys: []string{key}})
		if err != nil {
			return err
		}
		if len(stored) == 0 {
			changes.Records = append(changes.Records, model.JSONRecord(model.Format1TombstoneRecord, key, t))
		}
	}
	return store.Announce(ctx, r, changes, model.Format1TombstoneRecord)
}

func loadFormat1(ctx context.Context, h *store.Handle, collection string, r store.Reader) (format1Set, error) {
	gather := func(byKey map[string]*Format1) format1Set { return gatherFormat1(slices.Collect(maps.Values(byKey))) }
	return store.CacheOf(h, collection, model.Format1TombstoneRecord, gather).Load(ctx, r)
}

// A format1Set holds the marks under each key. An imported tombstone brings another collection's key.
type format1Set map[string]*keyedMarks

type keyedMarks struct {
	cipher cipher.Block
	// all and redacting are sorted. The second lacks what retention left, which edits nothing.
	all, redacting []uint64
	personal       map[uint64]time.Time
}

func gatherFormat1(tombstones []*Format1) format1Set {
	set := format1Set{}
	for _, t := range tombstones {
		k := set[string(t.Key)]
		if k == nil {
			block, _ := aes.NewCipher(t.Key) // Only tombstones that are Valid are stored.
			k = &keyedMarks{cipher: block, personal: map[uint64]time.Time{}}
			set[string(t.Key)] = k
		}
		k.add(t)
	}
	for _, k := range set {
		slices.Sort(k.all)
		slices.Sort(k.redacting)
	}
	return set
}

func (k *keyedMarks) add(t *Format1) {
	start := len(k.all)
	hasOwnWords := false // Retention marked none.
	for packed := range slices.Chunk(t.Marks, format1MarkBytes) {
		m := binary.BigEndian.Uint64(packed)
		hasOwnWords = hasOwnWords || m&ownWordsBit != 0
		k.all = append(k.all, m&^ownWordsBit)
	}
	if hasOwnWords {
		k.redacting = append(k.redacting, k.all[start:]...)
	}
	for packed := range slices.Chunk(t.Personal, format1MarkBytes) {
		if m := binary.BigEndian.Uint64(packed); t.Time.After(k.personal[m]) {
			k.personal[m] = t.Time
		}
	}
}

func (k *keyedMarks) mark(h hash) uint64 {
	var block [aes.BlockSize]byte
	binary.BigEndian.PutUint64(block[:], uint64(h))
	k.cipher.Encrypt(block[:], block[:])
	return binary.BigEndian.Uint64(block[:]) &^ ownWordsBit
}

func (set format1Set) keepsOut(m *model.Message) bool {
	for _, k := range set {
		for _, token := range printOf(m).Tried() {
			if _, found := slices.BinarySearch(k.all, k.mark(hashOf("message", m.Kind, m.MessageID, token))); found {
				return true
			}
		}
	}
	return false
}

func (set format1Set) hasWords(h hash) bool {
	for _, k := range set {
		m := k.mark(h)
		if _, found := slices.BinarySearch(k.redacting, m); found || !k.personal[m].IsZero() {
			return true
		}
	}
	return false
}

func (set format1Set) senderForgotten(handle string) (last time.Time) {
	for _, k := range set {
		if t := k.personal[k.mark(handleHash(handle))]; t.After(last) {
			last = t
		}
	}
	return last
}

// isAnswered reports whether m's headers name a forgotten message. Each left one of two tokens.
func (set format1Set) isAnswered(m *model.Message) bool {
	return len(set) > 0 && slices.ContainsFunc(slices.Concat(m.Claims.Parents, m.Claims.Ancestors), func(id string) bool {
		return set.hasWords(hashOf("message", m.Kind, id, fingerprint.AnyCopy)) || set.hasWords(hashOf("message", m.Kind, id, fingerprint.PartialCopy))
	})
}

// mayBeQuoted reports whether m quotes a forgotten sender, or has a forgotten subject and no parent.
func (set format1Set) mayBeQuoted(m *model.Message, authors []string) bool {
	isForgotten := func(address string) bool { return !set.senderForgotten(address).IsZero() }
	return len(set) > 0 && (slices.ContainsFunc(authors, isForgotten) || len(m.Claims.Parents) == 0 && !m.ParentStored && hasTopic(m.Subject, set.hasWords))
}

// dropRecipients keeps a person whom format 1 took out of a message's recipients from coming back.
func (set format1Set) dropRecipients(e *editor) {
	wasDropped := func(h hash) bool {
		for _, k := range set {
			if e.Date.Before(k.personal[k.mark(h)]) {
				return true
			}
		}
		return false
	}
	for _, list := range []*[]model.Address{&e.To, &e.Cc, &e.Bcc} {
		e.redactRecipients(list, wasDropped, parse)
	}
}

// KeepForwardRedacted ties a stored forward to format 1's tombstones if they have redacted what it
// forwards. Those do not know a forgotten message's sender, so reading it again would bring that back.
func (s *Set) KeepForwardRedacted(m *model.Message) {
	forwarded := &model.Message{Body: model.Body{Attached: m.Attached}}
	forwarded.Attachments = slices.DeleteFunc(slices.Clone(m.Attachments), func(a model.Attachment) bool {
		return !slices.Contains(quote.OutlineOf(m.Attached[a.Digest], ""), quote.Author)
	})
	if m.Kind == model.Email {
		forwarded.Text = strings.TrimPrefix(m.OwnText, quote.WithoutForward(m.OwnText))
	}
	if IsRedacted(forwarded) {
		s.Add(ownKey(m), &Tombstone{Leads: []string{format1Key}})
	}
}
