package index

import (
	"encoding/binary"
	"maps"
	"slices"
	"strconv"

	"github.com/skein/skein/internal/text/analysis"
)

// The full-text index does not know the order of words. If it did, it would have three times as many
// entries, and an import would have to write them. Two cheaper things let a store find a phrase:
//
//   - Two words in a row that tell little by themselves, such as "of the" or "4.2", have a term.
//   - Each message has a Bloom filter of its pairs and triples of words. It rules out about 97 in
//     100 of the messages that have a phrase's terms and lack one of its pairs or triples.
const (
	bytesPerWord = 2
	bitsPerEntry = 5
	// minStopWordBytes is the length of the shortest stop word with a term. Shorter ones are in nearly every message.
	minStopWordBytes = 3
	// maxPairBytes bounds the filter. That of a longer text only rules out less.
	maxPairBytes = 512 << 10
	// maxWeakDigits is the length of the longest number that tells little.
	maxWeakDigits = 2
	// weakPairHashes gives their terms four characters, and is far above the number of weak pairs there are.
	weakPairHashes = 36 * 36 * 36 * 36
)

// A sequence collects what is indexed of the order of some words.
type sequence struct {
	// words has the checksum of each.
	words []uint32
	// weakPairs has a hash of each two weak words in a row.
	weakPairs []uint32
	afterWeak bool
	// stopWords has each that was met.
	stopWords map[string]bool
}

func newSequence() sequence { return sequence{stopWords: map[string]bool{}} }

// reset empties s, and keeps its memory.
func (s *sequence) reset() {
	clear(s.stopWords)
	*s = sequence{words: s.words[:0], weakPairs: s.weakPairs[:0], stopWords: s.stopWords}
}

func (s *sequence) add(word string, isStopWord bool) {
	sum := analysis.Checksum(word)
	isWeak := isStopWord || len(word) <= maxWeakDigits && '0' <= word[0] && word[0] <= '9'
	if isWeak && s.afterWeak {
		s.weakPairs = append(s.weakPairs, uint32(mix(uint64(s.words[len(s.words)-1]), sum)%weakPairHashes))
	}
	if isStopWord && len(word) >= minStopWordBytes {
		s.stopWords[word] = true
	}
	s.words = append(s.words, sum)
	s.afterWeak = isWeak
}

// StopWordTerm returns a term that exactly the messages with a stop word have, or "" if the word has none.
// No ranking looks at it.
func StopWordTerm(word string) string {
	if len(word) < minStopWordBytes || !analysis.IsStopWord(word) {
		return ""
	}
	return "0s" + word
}

// terms returns one for each distinct stop word and weak pair.
func (s *sequence) terms() []string {
	terms := s.pairTerms()
	for _, word := range slices.Sorted(maps.Keys(s.stopWords)) {
		terms = append(terms, StopWordTerm(word))
	}
	return terms
}

func (s *sequence) pairTerms() (terms []string) {
	slices.Sort(s.weakPairs)
	for _, pair := range slices.Compact(s.weakPairs) {
		terms = append(terms, "0w"+strconv.FormatUint(uint64(pair), 36))
	}
	return terms
}

// eachEntry calls visit for each pair and triple. An entry's bits all lie in one block of 64, which costs
// a division and a cache miss for the entry, instead of one for each bit.
func (s *sequence) eachEntry(visit func(block uint32, bits uint64)) {
	entry := func(hash uint64) {
		var bits uint64
		for i := range bitsPerEntry {
			bits |= 1 << (hash >> (6 * i) % 64)
		}
		visit(uint32(hash>>38), bits) // The block has 26 bits, so that a bit's number fits into 32.
	}
	for i := 1; i < len(s.words); i++ {
		pair := mix(uint64(s.words[i-1]), s.words[i])
		entry(pair)
		if i+1 < len(s.words) {
			entry(mix(pair, s.words[i+1]))
		}
	}
}

// bitmap returns the Bloom filter.
func (s *sequence) bitmap() []byte {
	blocks := make([]uint64, min(bytesPerWord*len(s.words), maxPairBytes)/8+1)
	s.eachEntry(func(block uint32, bits uint64) { blocks[block%uint32(len(blocks))] |= bits })
	bitmap, _ := binary.Append(nil, binary.LittleEndian, blocks) // It fails only for a value without a fixed size.
	return bitmap
}

// mix returns a hash of a hash and a word's checksum.
func mix(hash uint64, word uint32) uint64 {
	const golden = 0x9e3779b97f4a7c15 // 2^64 over the golden ratio, the usual multiplier for hashing
	hash = (hash*golden + uint64(word)) * golden
	hash = (hash ^ hash>>32) * golden
	return hash ^ hash>>32
}

// OfPhrase returns what each message with a phrase has: a term of each set, and all the bits in its pairs.
func OfPhrase(p analysis.Phrase) (terms [][]string, bits []uint32) {
	words := p.Words
	if p.Prefix {
		words = words[:len(words)-1]
	}
	s := newSequence()
	for _, word := range words {
		s.add(word, analysis.IsStopWord(word))
	}
	terms = p.Terms()
	for _, term := range s.pairTerms() {
		terms = append(terms, []string{term})
	}
	s.eachEntry(func(block uint32, set uint64) {
		for bit := range uint32(64) {
			if set&(1<<bit) != 0 {
				bits = append(bits, 64*block+bit)
			}
		}
	})
	return terms, bits
}
