package tombstone

import (
	"hash/fnv"
	"strings"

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

type word struct {
	at   int
	hash hash
}

// A line has the words from index from up to to, and has at least one.
type line struct {
	from, to int
	quoted   bool
	text     string
}

func parse(source string) *text {
	t, offset, hasher := &text{source: source}, 0, fnv.New64a()
	var scratch []byte
	for raw := range strings.Lines(source) {
		l := line{from: len(t.words), text: strings.TrimSpace(raw)}
		for at, folded := range analysis.Words(raw) {
			// Archives write "at" for the @ of an address.
			if folded != "at" && (at == 0 || !strings.HasPrefix(raw[at-1:], placeholder)) {
				scratch = append(scratch[:0], folded...)
				hasher.Reset()
				hasher.Write(scratch)
				t.words = append(t.words, word{offset + at, hash(hasher.Sum64())})
			}
		}
		if l.to, l.quoted = len(t.words), strings.HasPrefix(l.text, ">"); l.to > l.from {
			t.lines = append(t.lines, l)
		}
		offset += len(raw)
	}
	return t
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
