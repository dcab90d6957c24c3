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

// A text is the words of a string, and its lines.
type text struct {
	source string
	words  []word
	lines  []line
	// struck says of each word whether it is to go.
	struck []bool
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
	// index counts the source's lines from 0, those without words too.
	index int
	text  string
}

// Some clients put the author's initials before the mark.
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
		done = len(raw) - len(strings.TrimLeftFunc(raw[at:], isSpaced))
		if done > at {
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

func fill(flags []bool) {
	for i := range flags {
		flags[i] = true
	}
}

// stretches yields the bounds of each stretch of set flags.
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

// struckPassages returns each stretch of struck words, with so many words around it, on one line.
func (t *text) struckPassages(context int) (passages []string) {
	for from, to := range stretches(t.struck) {
		passage := t.source[t.words[max(from-context, 0)].at:t.words[min(to+context, len(t.words))-1].end]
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
