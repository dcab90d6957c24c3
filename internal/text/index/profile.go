package index

import (
	"encoding/binary"
	"iter"
	"slices"
	"sort"

	"github.com/skein/skein/internal/text/analysis"
)

// A Use says where in a message a term occurs. Zero means nowhere.
type Use uint8

// The lowest three bits of a Use count the occurrences in the own text. The others are these flags.
const (
	// InSubject marks the subject, and the names of attachments.
	InSubject Use = 1 << (iota + 3)
	// InFile marks the text of attachments.
	InFile
	// InSender marks the sender's name and address.
	InSender
	// InDate marks the [DateTerm] of the month's English name, and of the year.
	InDate
	// inText marks all else, such as quotes, the signature and the recipients.
	inText

	ownMask Use = 1<<3 - 1
)

// Own returns how often the term occurs in the own text, up to 7.
func (u Use) Own() int { return int(u & ownMask) }

// Has reports whether the flag is set.
func (u Use) Has(flag Use) bool { return u&flag != 0 }

// Quoted reports whether the message has the term only outside the own text.
func (u Use) Quoted() bool { return u.Has(inText) && u.Own() == 0 }

// IsIncidental reports whether the message has the term, but only in a quote, a signature or a recipient.
func (u Use) IsIncidental() bool { return u == inText }

// Or returns the use of a word that may stand for either of two terms.
func (u Use) Or(other Use) Use { return (u|other)&^ownMask | max(u&ownMask, other&ownMask) }

func (u Use) withOneMore() Use {
	if u&ownMask == ownMask {
		return u
	}
	return u + 1
}

// repeats returns how often the term goes to the full-text index. A message's own words, subject
// and sender go more often than what it quotes, so that they weigh more there.
func (u Use) repeats() int {
	n := u.Own()
	if u.Has(InSubject | InSender) {
		n += 2
	}
	return min(max(n, 1), maxRepeats)
}

// A Key is the hash under which a profile has a term.
type Key uint32

// KeyOf returns a term's key.
func KeyOf(term string) Key { return Key(analysis.Checksum(term)) }

// A Profile lists a message's terms, in a form that ranking can search without decoding it.
// All numbers are big-endian:
//
//	4 bytes       the number of terms in the own text
//	4 bytes       the number of terms in the attachments
//	5 bytes each  a Key and its Use, sorted by key
type Profile []byte

const (
	lengthBytes = 8
	entryBytes  = 5
)

func newProfile(length, fileLength int, entries []entry) Profile {
	packed := make([]uint64, len(entries))
	for i, e := range entries {
		packed[i] = uint64(KeyOf(e.term))<<8 | uint64(e.use)
	}
	slices.Sort(packed)
	p := binary.BigEndian.AppendUint32(make([]byte, 0, lengthBytes+entryBytes*len(packed)), uint32(length))
	p = binary.BigEndian.AppendUint32(p, uint32(fileLength))
	for _, e := range packed {
		p = append(binary.BigEndian.AppendUint32(p, uint32(e>>8)), byte(e))
	}
	return p
}

// Length returns the number of terms in the own text.
func (p Profile) Length() int { return p.number(0) }

// FileLength returns the number of terms in the attachments.
func (p Profile) FileLength() int { return p.number(lengthBytes / 2) }

func (p Profile) number(at int) int {
	if len(p) < lengthBytes {
		return 0
	}
	return int(binary.BigEndian.Uint32(p[at:]))
}

// Overlap returns the share of their distinct terms that two messages have in common (the Jaccard
// index). It counts the terms of their own texts, and those that have one of the flags in also.
func (p Profile) Overlap(q Profile, also Use) float64 {
	counted := ownMask | also
	var inP, inQ, inBoth int
	for key, use := range p.All() {
		if use.Has(counted) {
			inP++
			if q.Use(key).Has(counted) {
				inBoth++
			}
		}
	}
	for _, use := range q.All() {
		if use.Has(counted) {
			inQ++
		}
	}
	return float64(inBoth) / float64(max(inP+inQ-inBoth, 1))
}

// All yields the key and the use of each term.
func (p Profile) All() iter.Seq2[Key, Use] {
	return func(yield func(Key, Use) bool) {
		for e := range slices.Chunk(p.entries(), entryBytes) {
			if !yield(Key(binary.BigEndian.Uint32(e)), Use(e[entryBytes-1])) {
				return
			}
		}
	}
}

func (p Profile) entries() []byte { return p[min(lengthBytes, len(p)):] }

// Use returns where the message has the term with the given key.
func (p Profile) Use(key Key) Use {
	entries := p.entries()
	keyAt := func(i int) Key { return Key(binary.BigEndian.Uint32(entries[i*entryBytes:])) }
	n := len(entries) / entryBytes
	if i := sort.Search(n, func(i int) bool { return keyAt(i) >= key }); i < n && keyAt(i) == key {
		return Use(entries[i*entryBytes+entryBytes-1])
	}
	return 0
}
