package tombstone

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"slices"
	"time"

	"github.com/skein/skein/internal/fingerprint"
	"github.com/skein/skein/internal/model"
)

// A Set is all of a collection's tombstones. It is safe for concurrent use.
type Set struct {
	// rings has one for each key. An imported tombstone brings another collection's.
	rings   []*ring
	lengths []int
}

type ring struct {
	key    []byte
	cipher cipher.Block
	// marks holds whether each is of own text, and personal until when each holds.
	marks    map[mark]bool
	personal map[mark]time.Time
}

// NewSet gathers tombstones.
func NewSet(tombstones ...*Tombstone) *Set {
	s := &Set{}
	for _, t := range tombstones {
		r := s.ring(t.Key)
		for packed := range slices.Chunk(t.Marks, markBytes) {
			m := mark(binary.BigEndian.Uint64(packed))
			r.marks[m&^ownBit] = r.marks[m&^ownBit] || m&ownBit != 0
		}
		for packed := range slices.Chunk(t.Personal, markBytes) {
			if m := mark(binary.BigEndian.Uint64(packed)); t.Time.After(r.personal[m]) {
				r.personal[m] = t.Time
			}
		}
		s.lengths = append(s.lengths, t.Lengths...)
	}
	slices.Sort(s.lengths)
	s.lengths = slices.Compact(s.lengths)
	return s
}

func (s *Set) ring(key []byte) *ring {
	if i := slices.IndexFunc(s.rings, func(r *ring) bool { return slices.Equal(r.key, key) }); i >= 0 {
		return s.rings[i]
	}
	block, _ := aes.NewCipher(key) // Only tombstones that are Valid are stored.
	s.rings = append(s.rings, &ring{key, block, map[mark]bool{}, map[mark]time.Time{}})
	return s.rings[len(s.rings)-1]
}

// Key returns the key for a collection's next tombstone.
func (s *Set) Key() []byte {
	if len(s.rings) > 0 {
		return s.rings[0].key
	}
	key := make([]byte, aes.BlockSize)
	rand.Read(key)
	return key
}

// Empty reports whether nothing was forgotten.
func (s *Set) Empty() bool { return len(s.rings) == 0 }

// Buries reports whether m is a copy of something forgotten, or from a forgotten person.
func (s *Set) Buries(m *model.Message) bool {
	f := s.finder(m.Date)
	return s.Silences(m) || slices.ContainsFunc(identity(m, (*fingerprint.Print).Tried), func(h hash) bool {
		found, _ := f.words(h)
		return found
	})
}

// Silences reports whether m's sender has been forgotten since they wrote it.
func (s *Set) Silences(m *model.Message) bool {
	f := s.finder(m.Date)
	return f.person(handleHash(m.Handle(m.From))) || f.person(handleHash(m.From.Email))
}

// Names reports whether a handle, or a full name, is a forgotten person's.
func (s *Set) Names(who string) bool {
	f := s.finder(time.Time{})
	return f.person(handleHash(who)) || f.person(parse(who).whole(asName))
}

// A finder looks hashes up for one message, from one goroutine.
type finder struct {
	*Set
	marker
	written time.Time
}

func (s *Set) finder(written time.Time) *finder { return &finder{Set: s, written: written} }

func (f *finder) words(h hash) (found, own bool) {
	for _, r := range f.rings {
		f.cipher = r.cipher
		isOwn, has := r.marks[f.mark(h)]
		found, own = found || has, own || isOwn
	}
	return found, own
}

func (f *finder) person(h hash) bool {
	return slices.ContainsFunc(f.rings, func(r *ring) bool {
		f.cipher = r.cipher
		return len(r.personal) > 0 && f.written.Before(r.personal[f.mark(h)])
	})
}
