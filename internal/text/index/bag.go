package index

import "sync"

type entry struct {
	term string
	use  Use
}

// A bag gathers the distinct terms of a message, in the order of their first use.
type bag struct {
	entries []entry
	indexOf map[string]int
}

// Emptying a bag takes as long as it has ever been large, so only small ones are used again.
const maxReusedTerms = 1500

var bags = sync.Pool{New: func() any { return &bag{indexOf: map[string]int{}} }}

func (b *bag) release() {
	if len(b.entries) <= maxReusedTerms {
		clear(b.indexOf)
		b.entries = b.entries[:0]
		bags.Put(b)
	}
}

// use returns where the term's Use is kept until the next call.
func (b *bag) use(term string) *Use {
	i, seen := b.indexOf[term]
	if !seen {
		i, b.indexOf[term], b.entries = len(b.entries), len(b.entries), append(b.entries, entry{term: term})
	}
	return &b.entries[i].use
}

// terms returns each as often as it goes to the full-text index.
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
