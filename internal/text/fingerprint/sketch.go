package fingerprint

import (
	"slices"
	"strings"

	"github.com/skein/skein/internal/text/analysis"
)

// edgeWords is how many words at each end of a text are kept as hashes. It is one more than the
// longest banner or footer that a copy may gain.
const edgeWords = 81

// opensParagraph is the lowest bit of a word's hash. It is set on the first word of each paragraph.
const opensParagraph = 1

// A sketch is a hash of a text from which paragraphs at either end can be subtracted again. So two
// texts can be compared without a banner or a footer, although neither text is at hand.
type sketch struct {
	// words counts the words.
	words uint32
	// sum adds up a hash of each word and of each pair of adjacent words.
	sum uint64
	// edges are the hashes of the first and the last edgeWords words. A short text has all its words here.
	edges []uint16
}

// A core is the count and the sum of a text without some words at its ends. Equal cores mean equal words.
type core struct {
	words uint32
	sum   uint64
}

func sketchOf(text string) sketch {
	hashes := make([]uint16, 0, len(text)/5)
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		start := len(hashes)
		hashes = appendWords(hashes, paragraph)
		if len(hashes) > start {
			hashes[start] |= opensParagraph
		}
	}
	s := sketch{words: uint32(len(hashes)), sum: sum(hashes), edges: hashes}
	if len(hashes) > 2*edgeWords {
		s.edges = slices.Delete(hashes, edgeWords, len(hashes)-edgeWords)
	}
	return s
}

// appendWords appends the hash of each word of text, with the bit opensParagraph clear.
func appendWords(hashes []uint16, text string) []uint16 {
	for _, word := range analysis.Words(text) {
		if word != "at" { // Archives write "at" for the @ of an address.
			hashes = append(hashes, uint16(analysis.Checksum(word))&^opensParagraph)
		}
	}
	return hashes
}

// sum returns the sum of a sketch of these words.
func sum(hashes []uint16) (total uint64) {
	for i, hash := range hashes {
		total += mix(uint64(hash >> 1))
		if i > 0 {
			total += mix(1<<32 | uint64(hashes[i-1]>>1)<<16 | uint64(hash>>1))
		}
	}
	return total
}

// mix spreads a small number over 64 bits, so that sums of different ones differ.
func mix(x uint64) uint64 {
	x = (x + 1) * 0x9e3779b97f4a7c15
	return (x ^ x>>31) * 0x9e3779b97f4a7c15
}

func (s sketch) whole() core { return core{s.words, s.sum} }

// without returns the core of s without its first head and its last tail words. It reports
// false unless both cuts fall between paragraphs and leave something.
func (s sketch) without(head, tail int) (core, bool) {
	end := len(s.edges) - tail
	if head >= edgeWords || tail >= edgeWords || head >= end {
		return core{}, false
	}
	if s.edges[head]&opensParagraph == 0 || tail > 0 && s.edges[end]&opensParagraph == 0 {
		return core{}, false
	}
	// Each cut also removes the pair that spans it. So sum one more word, and take that word's own hash off again.
	headSum := sum(s.edges[:head+1]) - sum(s.edges[head:head+1])
	tailSum := sum(s.edges[end-1:]) - sum(s.edges[end-1:end])
	return core{words: s.words - uint32(head+tail), sum: s.sum - headSum - tailSum}, true
}

// surrounds reports whether s is inner with paragraphs added before or after it.
func (s sketch) surrounds(inner sketch) bool {
	added := int(s.words) - int(inner.words)
	for head := 0; head <= min(added, edgeWords); head++ {
		if c, ok := s.without(head, added-head); ok && c == inner.whole() {
			return true
		}
	}
	return false
}

// differsInFooter reports whether s and other are equal but for their last paragraphs.
func (s sketch) differsInFooter(other sketch) bool {
	for tail := range edgeWords {
		otherTail := tail + int(other.words) - int(s.words)
		if c, ok := s.without(0, tail); ok && otherTail >= 0 {
			if d, ok := other.without(0, otherTail); ok && c == d {
				return true
			}
		}
	}
	return false
}

// beginsWith reports whether s begins with the words of a partial copy, as far as the edges show.
// It ignores the copy's last word, which may be cut off.
func (s sketch) beginsWith(partial sketch) bool {
	n := min(max(len(partial.edges)-1, 0), edgeWords)
	return n <= len(s.edges) && slices.EqualFunc(s.edges[:n], partial.edges[:n], func(a, b uint16) bool { return a>>1 == b>>1 })
}
