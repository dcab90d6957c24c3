package tombstone

import (
	"crypto/sha256"
	"encoding/binary"
	"strings"

	"github.com/skein/skein/internal/text/analysis"
	"github.com/skein/skein/internal/text/quote"
)

// A hash identifies a sequence of words, or a string. How it is made is part of the store's format.
type hash uint64

const (
	// runWords is the length of a run. A tombstone has the run that starts at every stride-th word.
	// That covers each word twice, and does not depend on where a quote's lines are wrapped.
	runWords = 6
	stride   = 3
	// wordsToHoldRun is the length from which any piece of a text contains a stored run.
	wordsToHoldRun = runWords + stride - 1
	// maxPhraseWords is how many words of a name, an address or another phrase are looked for.
	maxPhraseWords = 12
)

// These seed the hash of some words, so that the same words as a name and as a subject have different hashes.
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

// authorHash identifies a forgotten mail's sender, whose address may be in the line above a quote.
func authorHash(address string) hash { return hashOf("author", address) }

// with returns the hash of the words so far followed by w.
func (h hash) with(w word) hash { return (h ^ h>>29 ^ w.hash) * 0x9e3779b97f4a7c15 }

// hash returns the hash of t.words[from:to], from the seed as.
func (t *text) hash(as hash, from, to int) hash {
	for _, w := range t.words[from:to] {
		as = as.with(w)
	}
	return as
}

// runs returns the hash of the run that starts at every step-th word, and of the last run.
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

// shortLines returns the hash of each line that is too short to be sure to contain a stored run.
// It skips the lines that anyone writes, such as "Best regards".
func (t *text) shortLines() (hashes []hash) {
	for _, l := range t.lines {
		if l.to-l.from < wordsToHoldRun && !quote.IsStock(l.text) {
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

// nameHashes returns the hashes of a name in both orders: "Ada Park" and "Park, Ada".
func nameHashes(as hash, name string) []hash {
	name, _, _ = strings.Cut(name, " via ")
	i := strings.Index(name, ",")
	if i < 0 {
		i = strings.LastIndex(name, " ") + 1
	}
	return append(phraseHashes(as, name), phraseHashes(as, name[i:]+" "+name[:i])...)
}

// findRuns returns a flag for each word, which is set if the word is in a run for which has returns true.
func (t *text) findRuns(has func(hash) bool) []bool {
	found := make([]bool, len(t.words))
	for from := 0; from+runWords <= len(t.words); from++ {
		if has(t.hash(asRun, from, from+runWords)) {
			fill(found[from : from+runWords])
		}
	}
	return found
}

// findPhrases is like findRuns, for phrases of 1 to longest words.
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
