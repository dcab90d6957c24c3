package tombstone

import (
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/skein/skein/internal/analysis"
	"github.com/skein/skein/internal/model"
)

const (
	// Anyone may happen on six words of another's. What stands in a message's own text is
	// taken for a quote only from this many words on, or from half as many in a whole line.
	leastOwnWords = 12
	// leastMemoryWords keeps a forgotten line of one word from emptying a memory's key.
	leastMemoryWords = 3
)

// A lookup knows forgotten hashes.
type lookup interface {
	// words also says whether they were from a message's own text.
	words(hash) (found, own bool)
	person(hash) bool
}

// A redactor takes forgotten words out of texts.
type redactor struct {
	lookup
	lengths []int
}

// Redact takes the forgotten words and people out of m, and reports whether there were
// any. It replaces m's slices and maps, and changes none.
func (s *Set) Redact(m *model.Message) bool { return redactor{s.finder(m.Date), s.lengths}.message(m) }

// RedactMemory takes the forgotten words out of a memory's text.
func (s *Set) RedactMemory(text string) string {
	return redactor{s.finder(time.Time{}), s.lengths}.text(text, leastMemoryWords, func(line) bool { return false })
}

func (r redactor) message(m *model.Message) bool {
	was, ownLines := *m, map[string]bool{}
	for l := range strings.Lines(m.OwnText) {
		ownLines[strings.TrimSpace(l)] = true
	}
	isOwn := func(l line) bool { return !l.quoted && ownLines[l.text] }
	allOwn := func(line) bool { return true }

	if m.Text = r.text(m.Text, 1, isOwn); was.OwnText == was.Text {
		m.OwnText = m.Text
	} else {
		m.OwnText = r.text(m.OwnText, 1, isOwn)
	}
	// Only a reply's subject is taken from someone else.
	topic := analysis.Topic(m.Subject)
	if found, _ := r.words(topicHash(topic)); found && (topic != m.Subject || len(m.Claims.Parents) > 0) {
		m.Subject = strings.TrimSuffix(m.Subject, topic) + placeholder
	}
	m.Subject = r.text(m.Subject, 1, allOwn)

	m.Attachments, m.Attached = slices.Clone(m.Attachments), nil
	for i, a := range m.Attachments {
		file := was.Attached[a.Digest]
		if found, _ := r.words(hashOf("file", a.Digest)); found {
			file, m.Attachments[i].Name, m.Attachments[i].Note = "", placeholder, "forgotten"
		}
		m.Attachments[i].Digest = m.Attach(r.text(file, 1, allOwn))
	}
	for _, list := range []*[]model.Address{&m.To, &m.Cc, &m.Bcc} {
		*list = slices.DeleteFunc(slices.Clone(*list), func(a model.Address) bool { return r.person(handleHash(m.Handle(a))) })
	}
	return m.Text != was.Text || m.OwnText != was.OwnText || m.Subject != was.Subject ||
		!slices.Equal(m.Attachments, was.Attachments) || len(m.Everyone()) != len(was.Everyone())
}

var quotedSubject = regexp.MustCompile(`^[>\s*]*\pL+\s?:\**(.+)`)

// text returns source without the forgotten words. A whole line counts from leastLine words on.
func (r redactor) text(source string, leastLine int, isOwn func(line) bool) string {
	t := parse(source)
	struck, ofOwnText := make([]bool, len(t.words)), make([]bool, len(t.words))
	for from := 0; from+runWords <= len(t.words); from++ {
		if found, own := r.words(t.hash(asRun, from, from+runWords)); found {
			if fill(struck[from:from+runWords], true); own {
				fill(ofOwnText[from:from+runWords], true)
			}
		}
	}
	dropShortStretches(ofOwnText, leastOwnWords)
	for _, l := range t.lines {
		words, own := struck[l.from:l.to], isOwn(l)
		found, foundOwn := r.words(t.hash(asLine, l.from, l.to))
		if own {
			copy(words, ofOwnText[l.from:l.to])
			found = foundOwn && len(words) >= leastOwnWords/2
		}
		if found && len(words) >= leastLine {
			fill(words, true)
		} else if !own && strings.Contains(l.text, ":") {
			if header := quotedSubject.FindStringSubmatch(l.text); header != nil && len(words) > 1 {
				if found, _ := r.words(topicHash(header[1])); found {
					fill(words[1:], true)
				}
			}
		}
		// Runs are kept at a stride, and so may miss the words at a quote's ends.
		if first := slices.Index(words, true); first >= 0 {
			if first < stride && !found && !strings.Contains(l.text, ":") {
				fill(words[:first], true)
			}
			if tail := words[max(first, len(words)-stride):]; slices.Contains(tail, true) {
				fill(tail, true)
			}
		}
	}
	for _, n := range r.lengths {
		for from := 0; from+n <= len(t.words); from++ {
			if r.person(t.hash(asName, from, from+n)) {
				fill(struck[from:from+n], true)
			}
		}
	}
	return t.without(struck)
}

func fill(flags []bool, value bool) {
	for i := range flags {
		flags[i] = value
	}
}

// stretches calls visit with the bounds of each stretch of set flags.
func stretches(flags []bool, visit func(from, to int)) {
	for from := 0; from < len(flags); from++ {
		to := from
		for to < len(flags) && flags[to] {
			to++
		}
		if to > from {
			visit(from, to)
			from = to
		}
	}
}

func dropShortStretches(flags []bool, least int) {
	stretches(flags, func(from, to int) { fill(flags[from:to], to-from >= least) })
}

// without returns the source with a placeholder for each stretch of struck words.
func (t *text) without(struck []bool) string {
	var (
		kept strings.Builder
		done int
	)
	stretches(struck, func(from, to int) {
		if start := t.words[from].at; start >= done { // Words of unspaced scripts overlap.
			kept.WriteString(strings.ToValidUTF8(t.source[done:start], "") + placeholder)
		}
		rest := strings.TrimLeftFunc(t.source[t.words[to-1].at:], func(r rune) bool { return unicode.In(r, unicode.L, unicode.N, unicode.M) })
		done = max(done, len(t.source)-len(rest))
	})
	if done == 0 {
		return t.source
	}
	return kept.String() + strings.ToValidUTF8(t.source[done:], "")
}
