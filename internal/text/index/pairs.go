package index

import "github.com/skein/skein/internal/text/analysis"

// The full-text index does not know the order of words, and has no stop words. So each message also
// has a Bloom filter of its pairs of adjacent words, with which a store rules out nearly all messages
// that have a phrase's words but not the phrase. At a byte and two bits for each pair, one absent pair
// in twenty seems to be there.
const (
	minPairBytes = 8
	// maxPairBytes bounds the filter. That of a longer text only rules out less.
	maxPairBytes = 256 << 10
)

// pairBitmap returns the Bloom filter of some words, which are given by their checksums.
func pairBitmap(words []uint32) []byte {
	bitmap := make([]byte, min(max(len(words), minPairBytes), maxPairBytes))
	for i := 1; i < len(words); i++ {
		for _, bit := range bitsOfPair(words[i-1], words[i]) {
			bitmap[bit/8%uint32(len(bitmap))] |= 1 << (bit % 8)
		}
	}
	return bitmap
}

// PairBits returns the bits that are set for each message that has the phrase.
func PairBits(p analysis.Phrase) (bits []uint32) {
	words := p.Words
	if p.Prefix {
		words = words[:len(words)-1]
	}
	for i := 1; i < len(words); i++ {
		pair := bitsOfPair(analysis.Checksum(words[i-1]), analysis.Checksum(words[i]))
		bits = append(bits, pair[:]...)
	}
	return bits
}

// bitsOfPair mixes two checksums into two bits' numbers.
func bitsOfPair(first, second uint32) [2]uint32 {
	const golden = 0x9e3779b97f4a7c15 // 2^64 over the golden ratio, the usual multiplier for hashing
	h := (uint64(first)<<32 | uint64(second)) * golden
	h = (h ^ h>>32) * golden
	return [2]uint32{uint32(h >> 32), uint32(h ^ h>>32)}
}
