package search

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"github.com/skein/skein/internal/domain/people"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/analysis"
	"github.com/skein/skein/internal/text/index"
)

const (
	// maxTerms is as many as a store takes. A longer question is cut there.
	maxTerms = 64
	// A term is counted no further than this. Beyond it, it weighs little anyway.
	maxCount = 20_000
	// postingsBudget bounds how many index entries are read to nominate candidates.
	// The rarest leastNominating terms are read whatever they cost.
	postingsBudget  = 3000
	leastNominating = 3
	// Counts from this size on are slow to take and slow to change.
	cachedFrom = 200
)

// A term is a word of the question.
type term struct {
	text string
	key  index.Key
	// count is the number of messages that hold it, and weight its IDF.
	count  int
	weight float64
	// implied marks the month or year of a period that was named in other words.
	implied bool
	// mayName says that it can be meant as a sender.
	mayName bool
	// senders are the terms of all handles of the people who have this word as a name.
	senders []string
}

func (t term) namesSender(p index.Profile) bool {
	return t.mayName && p.Use(t.key).Has(index.InSender) ||
		slices.ContainsFunc(t.senders, func(sender string) bool { return p.Use(index.KeyOf(sender)) != 0 })
}

// termsOf returns the distinct terms of a question, and then those of its period.
func termsOf(q question, known *people.Directory) (terms []term) {
	add := func(t term) {
		if len(terms) < maxTerms && !slices.ContainsFunc(terms, func(other term) bool { return other.text == t.text }) {
			t.key = index.KeyOf(t.text)
			terms = append(terms, t)
		}
	}
	for at, text := range analysis.Terms(q.topic) {
		t := term{text: text, mayName: q.mayName(text, at)}
		if t.mayName {
			for _, handle := range known.Called(text) {
				t.senders = append(t.senders, index.SenderTerm(handle))
			}
		}
		add(t)
	}
	for _, text := range analysis.Terms(q.period.words()) {
		add(term{text: text, implied: true})
	}
	return terms
}

// weigh counts the terms, and returns them rarest first.
func (s *Searcher) weigh(ctx context.Context, terms []term, messages int) ([]term, error) {
	counts, missing := s.counts.lookUp(terms, messages)
	if len(missing) > 0 {
		taken, err := s.collection.CountTerms(ctx, missing, maxCount, store.Filter{})
		if err != nil {
			return nil, err
		}
		for i, text := range missing {
			counts[text] = taken[i]
		}
		s.counts.keep(counts)
	}
	for i := range terms {
		n := counts[terms[i].text]
		terms[i].count, terms[i].weight = n, math.Log1p((float64(max(messages-n, 0))+0.5)/(float64(n)+0.5))
	}
	// A word that nobody typed must not make every match look weak.
	terms = slices.DeleteFunc(terms, func(t term) bool { return t.implied && t.count == 0 })
	slices.SortStableFunc(terms, func(a, b term) int { return cmp.Compare(a.count, b.count) })
	return terms, nil
}

// nominating returns the rarest terms, as far as the budget goes. Common words
// cost an index the most and tell it the least; they still count in the ranking.
func nominating(terms []term) (texts []string) {
	spent := 0
	for _, t := range terms {
		spent += t.count
		if spent > postingsBudget && len(texts) >= leastNominating {
			break
		}
		if t.count > 0 {
			texts = append(texts, t.text)
		}
	}
	for _, t := range terms {
		texts = append(texts, t.senders...)
	}
	return texts[:min(len(texts), maxTerms)]
}

// termCounts remembers the counts of common terms while the collection stays
// about the same size.
type termCounts struct {
	mu       sync.Mutex
	messages int
	counts   map[string]int
}

func (c *termCounts) lookUp(terms []term, messages int) (counts map[string]int, missing []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if drift := messages - c.messages; c.counts == nil || max(drift, -drift) > c.messages/50 {
		c.messages = messages
		c.counts = map[string]int{}
	}
	counts = map[string]int{}
	for _, t := range terms {
		if n, ok := c.counts[t.text]; ok {
			counts[t.text] = n
		} else {
			missing = append(missing, t.text)
		}
	}
	return counts, missing
}

func (c *termCounts) keep(counts map[string]int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for text, n := range counts {
		if n >= cachedFrom {
			c.counts[text] = n
		}
	}
}
