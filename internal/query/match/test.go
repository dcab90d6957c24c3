package match

import (
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/inbox"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/analysis"
	"github.com/skein/skein/internal/text/index"
)

// A test is a compiled part of a query.
type test struct {
	// passes decides whether a message matches.
	passes func(*candidate) bool
	// readsText and readsThread say whether passes needs the message's body, and its state.
	readsText, readsThread bool
	// words are those that passes may ask the candidate for.
	words []*word
	// filter passes each message that matches. If exact is true, it passes no other.
	filter store.Filter
	exact  bool
	// phrases are those that the test asks for, and does not exclude.
	phrases []analysis.Phrase
}

// A candidate is a message that is being tested. It keeps what several tests may derive from it.
type candidate struct {
	*model.Message
	// state is its thread's, if it is the message that gave the thread that state.
	state inbox.State
	// fit is the worst of the phrases that were found.
	fit Fit

	// holds says which of the test's words the message has. If it is nil, its text must tell.
	holds map[*word]bool

	facets, terms []string
}

func (c *candidate) hasFacet(facet string) bool {
	if c.facets == nil {
		c.facets = index.Facets(c.Message)
	}
	return slices.Contains(c.facets, facet)
}

func (c *candidate) hasWord(w *word) bool {
	if c.holds != nil {
		return c.holds[w]
	}
	if c.terms == nil {
		c.terms = index.Words(c.Message).Terms
	}
	return w.isAmong(c.terms)
}

// combined returns a test with all that the tests read and ask for.
func combined(tests []test) (t test) {
	for _, part := range tests {
		t.readsText = t.readsText || part.readsText
		t.readsThread = t.readsThread || part.readsThread
		t.words = append(t.words, part.words...)
		t.phrases = append(t.phrases, part.phrases...)
	}
	return t
}

func allOf(tests ...test) test {
	t := combined(tests)
	t.passes = func(c *candidate) bool {
		return !slices.ContainsFunc(tests, func(part test) bool { return !part.passes(c) })
	}
	t.filter = intersection(tests)
	t.exact = !slices.ContainsFunc(tests, func(part test) bool { return !part.exact })
	return t
}

// anyOf takes one test or more.
func anyOf(tests ...test) test {
	t := combined(tests)
	t.passes = func(c *candidate) bool {
		return slices.ContainsFunc(tests, func(part test) bool { return part.passes(c) })
	}
	t.filter = tests[0].filter
	t.exact = tests[0].exact
	for _, part := range tests[1:] {
		filter, exact := union(t.filter, part.filter)
		t.filter = filter
		t.exact = t.exact && part.exact && exact
	}
	return t
}

func not(inner test) test {
	t := test{readsText: inner.readsText, readsThread: inner.readsThread, words: inner.words}
	t.passes = func(c *candidate) bool { return !inner.passes(c) }
	if inner.exact { // The complement of a filter that passes too many would pass too few.
		t.filter, t.exact = complement(inner.filter)
	}
	return t
}
