package tombstone

import (
	"hash/fnv"
	"iter"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skein/skein/internal/text/analysis"
)

// placeholder stands where words were.
const placeholder = "[forgotten]"

// A text is a string divided into words and lines, in which words can be struck out.
type text struct {
	source string
	words  []word
	lines  []line
	// struck has a flag for each word, which is set if the word is to be removed.
	struck []bool
}

// A word is source[at:end]. In a script without spaces, each character counts as a word.
type word struct {
	at, end int
	hash    hash
	weight  int
}

// A word's weight says how unlikely it is that two writers share it by chance.
const (
	wordWeight      = 6
	ideographWeight = 3
	syllableWeight  = 2
)

// A line is text.words[from:to]. Lines without words are left out.
type line struct {
	from, to int
	// index is the line's number in the source, from 0, counting the lines without words too.
	index int
	text  string
}

// Some clients put the author's initials before the quote mark, as in "AP> ".
var quotationMark = regexp.MustCompile(`^\s*\p{Lu}{0,4}>`)

func parse(source string) *text {
	t := &text{source: source}
	offset := 0
	for index, raw := range strings.SplitAfter(source, "\n") {
		from := len(t.words)
		markLength := 0
		if strings.Contains(raw, ">") {
			markLength = len(quotationMark.FindString(raw))
		}
		t.addWords(raw[markLength:], offset+markLength)
		if len(t.words) > from {
			t.lines = append(t.lines, line{from: from, to: len(t.words), index: index, text: strings.TrimSpace(raw)})
		}
		offset += len(raw)
	}
	t.struck = make([]bool, len(t.words))
	return t
}

// addWords appends the words of one line, which starts at offset in the source.
func (t *text) addWords(raw string, offset int) {
	add := func(at, end int, h hash, weight int) {
		t.words = append(t.words, word{at: offset + at, end: offset + end, hash: h, weight: weight})
	}
	done := 0
	for at, folded := range analysis.Words(raw) {
		// Archives write "at" for the @ of an address, so that word is ignored.
		if at < done || folded == "at" {
			continue
		}
		// A placeholder counts as a word, so that the words on its two sides do not form a new run.
		if at > 0 && strings.HasPrefix(raw[at-1:], placeholder) {
			add(at-1, at-1+len(placeholder), wordHash(placeholder), 0)
			continue
		}
		done = len(raw) - len(strings.TrimLeftFunc(raw[at:], isSpaced))
		if done > at {
			add(at, done, wordHash(folded), wordWeight)
			continue
		}
		for _, r := range raw[at:] { // This script has no spaces.
			weight := weightOf(r)
			if weight == wordWeight {
				break
			}
			add(done, done+utf8.RuneLen(r), hash(r), weight)
			done += utf8.RuneLen(r)
		}
	}
}

func wordHash(folded string) hash {
	h := fnv.New64a()
	h.Write([]byte(folded))
	return hash(h.Sum64())
}

var syllabicScripts = []*unicode.RangeTable{
	unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
}

func weightOf(r rune) int {
	switch {
	case r < utf8.RuneSelf:
	case unicode.Is(unicode.Han, r):
		return ideographWeight
	case unicode.In(r, syllabicScripts...):
		return syllableWeight
	}
	return wordWeight
}

// isSpaced reports whether r is part of a word in a script that puts spaces between words.
func isSpaced(r rune) bool {
	return weightOf(r) == wordWeight && (unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r))
}

func fill(flags []bool) {
	for i := range flags {
		flags[i] = true
	}
}

// stretches yields from and to for each longest flags[from:to] that is all true.
func stretches(flags []bool) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		for from := 0; from < len(flags); from++ {
			to := from
			for to < len(flags) && flags[to] {
				to++
			}
			if to > from && !yield(from, to) {
				return
			}
			from = to
		}
	}
}

var quoteMarks = regexp.MustCompile(`\n[\s>]*`)

// struckPassages returns each stretch of struck words on one line, with context words on each side.
func (t *text) struckPassages(context int) (passages []string) {
	for from, to := range stretches(t.struck) {
		first := t.words[max(from-context, 0)]
		last := t.words[min(to+context, len(t.words))-1]
		passage := t.source[first.at:last.end]
		if passage != placeholder {
			passages = append(passages, quoteMarks.ReplaceAllString(passage, " "))
		}
	}
	return passages
}

// redacted returns the source with a placeholder for each stretch of struck words.
func (t *text) redacted() string {
	var kept strings.Builder
	done := 0
	for from, to := range stretches(t.struck) {
		start := t.words[from].at
		kept.WriteString(t.source[done:start] + placeholder)
		done = t.words[to-1].end
		// The bracket that closes "Ada <ada@example.com>" goes with the one that opens it.
		if strings.Contains(t.source[start:done], "<") && strings.HasPrefix(t.source[done:], ">") {
			done++
		}
	}
	if done == 0 {
		return t.source
	}
	return kept.String() + t.source[done:]
}
