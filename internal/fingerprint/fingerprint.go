// Package fingerprint tells a copy of a mail from different mail under the same
// Message-ID, without keeping either's words.
//
// On its way a copy may gain words, such as a list's footer, or lose some. It
// does not change any. So two mails are the same if the words of one are among
// those of the other, and the other has not many more.
package fingerprint

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"
	"strings"

	"github.com/skein/skein/internal/analysis"
	"github.com/skein/skein/internal/model"
)

const (
	// version is a fingerprint's first byte. A new version must go on comparing
	// with the old ones, since their words may be gone.
	version = 1
	// headerBytes are the version and a hash of the attachments' names.
	headerBytes = 5
	// maxWords bounds a fingerprint. Longer mail is compared by a sample: the
	// words with the lowest hashes.
	maxWords = 512
	// footerWords is how many distinct words a mailing list may add.
	footerWords = 80
)

// Of returns the fingerprint of m's subject, own text and attachment names.
// Quotes are left out, or two different replies to one long mail would agree.
func Of(m *model.Message) []byte {
	var words []uint16
	for _, text := range []string{analysis.Topic(m.Subject), analysis.WithoutURLs(m.OwnText)} {
		for _, word := range analysis.Words(text) {
			words = append(words, hashWord(word))
		}
	}
	slices.Sort(words)
	words = slices.Compact(words)

	var files uint32
	for _, a := range m.Attachments {
		files += crc32.ChecksumIEEE([]byte(a.Name))
	}
	fingerprint := binary.BigEndian.AppendUint32([]byte{version}, files)
	for _, word := range words[:min(len(words), maxWords)] {
		fingerprint = binary.BigEndian.AppendUint16(fingerprint, word)
	}
	return fingerprint
}

// hashWord is odd for a word with a digit.
func hashWord(word string) uint16 {
	hash := uint16(crc32.ChecksumIEEE([]byte(word))) &^ 1
	if strings.ContainsAny(word, "0123456789") {
		hash |= 1
	}
	return hash
}

// Valid reports whether this release can compare the fingerprint.
func Valid(fingerprint []byte) bool {
	return len(fingerprint) >= headerBytes && fingerprint[0] == version
}

// Same reports whether a and b are copies of one mail. It is symmetric.
func Same(a, b *model.Provenance) bool {
	if !Valid(a.Fingerprint) || !Valid(b.Fingerprint) {
		return false
	}
	x, y := parse(a), parse(b)
	if x.files != 0 && y.files != 0 && x.files != y.files && !a.Partial && !b.Partial && a.List == b.List {
		return false
	}
	shared := min(x.ceiling(), y.ceiling())
	x.cut(shared)
	y.cut(shared)
	return x.within(y) || y.within(x)
}

type sketch struct {
	*model.Provenance
	files uint32
	words []uint16
}

func parse(p *model.Provenance) sketch {
	s := sketch{Provenance: p, files: binary.BigEndian.Uint32(p.Fingerprint[1:])}
	for rest := p.Fingerprint[headerBytes:]; len(rest) >= 2; rest = rest[2:] {
		s.words = append(s.words, binary.BigEndian.Uint16(rest))
	}
	return s
}

// ceiling is the hash up to which the sketch holds every word of its mail.
func (s *sketch) ceiling() uint16 {
	if len(s.words) < maxWords {
		return math.MaxUint16
	}
	return s.words[len(s.words)-1]
}

func (s *sketch) cut(ceiling uint16) {
	s.words = slices.DeleteFunc(s.words, func(word uint16) bool { return word > ceiling })
}

// within reports whether other could be s with something added.
func (s *sketch) within(other sketch) bool {
	var lost, lostNumbers int
	for _, word := range s.words {
		if _, found := slices.BinarySearch(other.words, word); !found {
			lost++
			lostNumbers += int(word & 1)
		}
	}
	if s.Partial {
		return lost <= 1+len(s.words)/50 // The cut may have fallen inside a word.
	}
	// Two renderings of one HTML body break a few words differently, but a
	// changed number is a different mail however long the rest is.
	gained, mayGain := len(other.words)-(len(s.words)-lost), len(s.words)/10
	if other.List != s.List && other.List != "" {
		mayGain += footerWords
	}
	return lostNumbers == 0 && lost <= len(s.words)/50 && gained <= mayGain
}
