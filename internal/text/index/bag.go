package index

import (
	"sync"

	"github.com/skein/skein/internal/text/analysis"
)

type entry struct {
	term string
	use  Use
}

// A bag gathers the distinct terms of a message, in the order of their first use.
type bag struct {
	entries []entry
	indexOf map[string]int
	// sequence has every word that was read, stop words included.
	sequence sequence
}

// maxReusedTerms is the size of the largest bag that goes back to the pool. Clearing a map takes
// time in proportion to the largest size that it ever had.
const maxReusedTerms = 1500

var bags = sync.Pool{New: func() any { return &bag{indexOf: map[string]int{}, sequence: newSequence()} }}

func (b *bag) release() {
	if len(b.entries) <= maxReusedTerms && len(b.sequence.words) <= maxPairBytes {
		clear(b.indexOf)
		b.sequence.reset()
		b.entries = b.entries[:0]
		bags.Put(b)
	}
}

// addText adds the terms and variants of a text, and returns the number of its terms. update notes one occurrence.
func (b *bag) addText(text string, l *analysis.Language, update func(Use) Use) (length int) {
	for t := range analysis.Tokens(text) {
		b.sequence.add(t.Word, t.IsStopWord)
		if t.Term != "" {
			use := b.use(t.Term)
			*use = update(*use)
			length++
		}
	}
	for v := range analysis.Variants(text, l) {
		use := b.use(v.Term)
		if v.Part { // It counts for less than the word by itself would.
			*use |= inText
		} else {
			*use = update(*use)
		}
	}
	return length
}

// flag returns the update that sets a flag.
func flag(f Use) func(Use) Use { return func(u Use) Use { return u | f } }

// use returns a pointer to the term's Use, adding the term if it is new. The pointer is valid until the next call.
func (b *bag) use(term string) *Use {
	i, seen := b.indexOf[term]
	if !seen {
		i = len(b.entries)
		b.indexOf[term] = i
		b.entries = append(b.entries, entry{term: term})
	}
	return &b.entries[i].use
}

// terms returns the terms for the full-text index, each repeated as [Use.repeats] says.
func (b *bag) terms() []string {
	n := 0
	for _, e := range b.entries {
		n += e.use.repeats()
	}
	terms := make([]string, 0, n)
	for _, e := range b.entries {
		for range e.use.repeats() {
			terms = append(terms, e.term)
		}
	}
	return terms
}
