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

// maxReusedTerms is the size of the largest bag that goes back to the pool. Clearing a map takes
// time in proportion to the largest size that it ever had.
const maxReusedTerms = 1500

var bags = sync.Pool{New: func() any { return &bag{indexOf: map[string]int{}} }}

func (b *bag) release() {
	if len(b.entries) <= maxReusedTerms {
		clear(b.indexOf)
		b.entries = b.entries[:0]
		bags.Put(b)
	}
}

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
