package tombstone

import (
	"hash/fnv"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skein/skein/internal/analysis"
)

const (
	// A run is so many words. One is kept at every stride, which covers each word twice,
	// however a quote is wrapped.
	runWords = 6
	stride   = 3
	// placeholder stands where words were.
	placeholder = "[forgotten]"
)

// A text is the words of a string, and its lines.
type text struct {
	source string
	words  []word
	lines  []line
}

// A word is at source[at:end]. In a script without spaces, each character is one.
type word struct {
	at, end int
	hash    hash
	weight  int
}

// The weights say how much a word tells, and so how seldom two writers share it by chance.
const (
	wordWeight      = 6
	ideographWeight = 3
	syllableWeight  = 2
)

// A line has the words from index from up to to, and has at least one.
type line struct {
	from, to int
	quoted   bool
	text     string
}

// Some clients put the author's initials before the mark.
var quotationMark = regexp.MustCompile(`^\s*\p{Lu}{0,4}>`)

func parse(source string) *text {
	t, offset := &text{source: source}, 0
	for raw := range strings.Lines(source) {
		l, mark := line{from: len(t.words), text: strings.TrimSpace(raw)}, 0
		if strings.Contains(raw, ">") {
			mark = len(quotationMark.FindString(raw))
		}
		t.addWords(raw[mark:], offset+mark)
		if l.to, l.quoted = len(t.words), mark > 0; l.to > l.from {
			t.lines = append(t.lines, l)
		}
		offset += len(raw)
	}
	return t
}

func (t *text) addWords(raw string, offset int) {
	done := 0
	for at, folded := range analysis.Words(raw) {
		// Archives write "at" for the @ of an address.
		if at < done || folded == "at" {
			continue
		}
		// A placeholder is a word, so that its neighbours form no new quote.
		if at > 0 && strings.HasPrefix(raw[at-1:], placeholder) {
			t.words = append(t.words, word{offset + at - 1, offset + at - 1 + len(placeholder), wordHash(placeholder), 0})
			continue
		}
		if done = len(raw) - len(strings.TrimLeftFunc(raw[at:], isSpaced)); done > at {
			t.words = append(t.words, word{offset + at, offset + done, wordHash(folded), wordWeight})
			continue
		}
		for _, r := range raw[at:] {
			weight := weightOf(r)
			if weight == wordWeight {
				break
			}
			t.words = append(t.words, word{offset + done, offset + done + utf8.RuneLen(r), hash(r), weight})
			done += utf8.RuneLen(r)
		}
	}
}

func wordHash(folded string) hash {
	h := fnv.New64a()
	h.Write([]byte(folded))
	return hash(h.Sum64())
}

func weightOf(r rune) int {
	switch {
	case r < utf8.RuneSelf:
	case unicode.Is(unicode.Han, r):
		return ideographWeight
	case unicode.In(r, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar):
		return syllableWeight
	}
	return wordWeight
}

func isSpaced(r rune) bool {
	return weightOf(r) == wordWeight && (unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r))
}

// length returns how many words of a spaced script those from index from up to to are worth.
func (t *text) length(from, to int) int {
	weight := 0
	for _, w := range t.words[from:to] {
		weight += w.weight
	}
	return weight / wordWeight
}

// The uses of a sequence of words, which keep its hashes apart.
const (
	asRun hash = iota + 1
	asLine
	asTopic
	asName
)

func (t *text) hash(as hash, from, to int) hash {
	for _, w := range t.words[from:to] {
		as = (as ^ as>>29 ^ w.hash) * 0x9e3779b97f4a7c15
	}
	return as
}

func (t *text) whole(as hash) hash { return t.hash(as, 0, len(t.words)) }

// unquoted calls visit with the hash of each line that bears no quotation mark, and of the
// runs in such lines: one at every step, and the last before a quote or the end.
func (t *text) unquoted(step int, visit func(hash)) {
	start := 0
	runsUpTo := func(end int) {
		for from := start; from+runWords <= end; from += step {
			visit(t.hash(asRun, from, from+runWords))
		}
		if end-start >= runWords {
			visit(t.hash(asRun, end-runWords, end))
		}
	}
	for _, l := range t.lines {
		if l.quoted {
			runsUpTo(l.from)
			start = l.to
		} else {
			visit(t.hash(asLine, l.from, l.to))
		}
	}
	runsUpTo(len(t.words))
}

func topicHash(subject string) hash { return parse(analysis.Topic(subject)).whole(asTopic) }
