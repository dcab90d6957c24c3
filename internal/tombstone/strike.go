package tombstone

import (
	"regexp"
	"slices"
	"strings"
)

// text returns source without the forgotten words. A whole line counts from leastLine words on.
func (r redactor) text(source string, leastLine int, isOwn func(line) bool) string {
	t := parse(source)
	struck, pasted := r.runs(t)
	for _, l := range t.lines {
		words, length := struck[l.from:l.to], t.length(l.from, l.to)
		found, foundOwn := r.words(t.hash(asLine, l.from, l.to))
		own := isOwn(l)
		if own {
			copy(words, pasted[l.from:l.to])
			found = foundOwn && length >= leastOwnWords/2
		}
		switch {
		case found && len(words) >= leastLine:
			fill(words, true)
		case !own && r.quotesSubject(l):
			fill(words[1:], true)
		default:
			widen(words, strings.Contains(l.text, ":"))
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

// runs flags the words that are in a forgotten run, and those in so long a stretch of
// someone's own text that it must have been pasted.
func (r redactor) runs(t *text) (struck, pasted []bool) {
	struck, pasted = make([]bool, len(t.words)), make([]bool, len(t.words))
	for from := 0; from+runWords <= len(t.words); from++ {
		if found, own := r.words(t.hash(asRun, from, from+runWords)); found {
			if fill(struck[from:from+runWords], true); own {
				fill(pasted[from:from+runWords], true)
			}
		}
	}
	stretches(pasted, func(from, to int) { fill(pasted[from:to], t.length(from, to) >= leastOwnWords) })
	return struck, pasted
}

var quotedHeader = regexp.MustCompile(`^[>\s*]*\pL+\s?[:：]\**(.+)`)

func (r redactor) quotesSubject(l line) bool {
	if !strings.ContainsAny(l.text, ":：") {
		return false
	}
	header := quotedHeader.FindStringSubmatch(l.text)
	return header != nil && r.isTopic(header[1])
}

// widen flags the few words between a quote and the ends of its line, which runs that are
// kept at a stride may miss. An introduction, such as "She says:", stays.
func widen(words []bool, introduced bool) {
	first := slices.Index(words, true)
	if first < 0 {
		return
	}
	if first < stride && !introduced {
		fill(words[:first], true)
	}
	if tail := words[max(first, len(words)-stride):]; slices.Contains(tail, true) {
		fill(tail, true)
	}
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

// without returns the source with a placeholder for each stretch of struck words.
func (t *text) without(struck []bool) string {
	var (
		kept strings.Builder
		done int
	)
	stretches(struck, func(from, to int) {
		kept.WriteString(t.source[done:t.words[from].at] + placeholder)
		done = t.words[to-1].end
	})
	if done == 0 {
		return t.source
	}
	return kept.String() + t.source[done:]
}
