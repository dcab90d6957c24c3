package tombstone

import (
	"crypto/sha256"
	"encoding/binary"
	"strings"

	"github.com/skein/skein/internal/text/analysis"
	"github.com/skein/skein/internal/text/quote"
)

// A hash stands for some words, or for a string. Stored tombstones depend on how it is made.
type hash uint64

const (
	// A run is so many words in a row. One is kept at every stride, which covers each word
	// twice, however a quote is wrapped.
	runWords = 6
	stride   = 3
	// maxPhraseWords is how much of a name, an address or another phrase is looked for.
	maxPhraseWords = 12
)

// The uses of a sequence of words, which keep its hashes apart.
const (
	asRun hash = iota + 1
	asLine
	asTopic
	asName
	asMention
	asQuotedLine
)

func hashOf(parts ...string) hash {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hash(binary.BigEndian.Uint64(sum[:]))
}

func handleHash(handle string) hash { return hashOf("person", handle) }

// authorHash stands for the address of a forgotten mail's sender, in the line above a quote.
func authorHash(address string) hash { return hashOf("author", address) }

func (h hash) with(w word) hash { return (h ^ h>>29 ^ w.hash) * 0x9e3779b97f4a7c15 }

func (t *text) hash(as hash, from, to int) hash {
	for _, w := range t.words[from:to] {
		as = as.with(w)
	}
	return as
}

// runs returns the hash of the run at every step, and of the last one.
func (t *text) runs(step int) (hashes []hash) {
	last := len(t.words) - runWords
	if last < 0 {
		return nil
	}
	for from := 0; from < last; from += step {
		hashes = append(hashes, t.hash(asRun, from, from+runWords))
	}
	return append(hashes, t.hash(asRun, last, len(t.words)))
}

// shortLines returns the hashes of the lines that may hold no run that is kept.
func (t *text) shortLines() (hashes []hash) {
	for _, l := range t.lines {
		if l.to-l.from < runWords+stride-1 && !quote.IsStock(l.text) {
			hashes = append(hashes, t.hash(asLine, l.from, l.to))
		}
	}
	return hashes
}

// topicHashes returns the hash of a subject without its reply marks, unless nothing is left.
func topicHashes(subject string) []hash {
	topic := analysis.Topic(subject)
	t := parse(topic)
	if len(t.words) == 0 {
		return nil
	}
	return []hash{t.hash(asTopic, 0, len(t.words))}
}

// phraseHashes returns the hash of a phrase, unless it has no words.
func phraseHashes(as hash, phrase string) []hash {
	t := parse(phrase)
	if len(t.words) == 0 {
		return nil
	}
	return []hash{t.hash(as, 0, min(len(t.words), maxPhraseWords))}
}

// nameHashes stand for a name as it is, and as "Park, Ada" for "Ada Park" or the reverse.
func nameHashes(as hash, name string) []hash {
	name, _, _ = strings.Cut(name, " via ")
	i := strings.Index(name, ",")
	if i < 0 {
		i = strings.LastIndex(name, " ") + 1
	}
	return append(phraseHashes(as, name), phraseHashes(as, name[i:]+" "+name[:i])...)
}

// findRuns says of each word whether it is in a run that passes a test.
func (t *text) findRuns(has func(hash) bool) []bool {
	found := make([]bool, len(t.words))
	for from := 0; from+runWords <= len(t.words); from++ {
		if has(t.hash(asRun, from, from+runWords)) {
			fill(found[from : from+runWords])
		}
	}
	return found
}

// findPhrases says of each of some words whether it is in a phrase, of up to so many words, that passes a test.
func findPhrases(words []word, as hash, has func(hash) bool, longest int) []bool {
	found := make([]bool, len(words))
	for from := range words {
		h := as
		for i, w := range words[from:min(from+longest, len(words))] {
			h = h.with(w)
			if has(h) {
				fill(found[from : from+i+1])
			}
		}
	}
	return found
}
