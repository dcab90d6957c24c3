package recall

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"github.com/skein/skein/internal/analysis"
	"github.com/skein/skein/internal/index"
	"github.com/skein/skein/internal/people"
	"github.com/skein/skein/internal/store"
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
	// senders are the terms of all handles of the people who have this word as a name.
	senders []string
}

func (t term) namesSender(p index.Profile) bool {
	return p.Use(t.key).Has(index.InSender) || slices.ContainsFunc(t.senders, func(sender string) bool { return p.Use(index.KeyOf(sender)) != 0 })
}

func hasTerms(question string) bool {
	for range analysis.Terms(question) {
		return true
	}
	return false
}

// weighTerms returns the question's terms, rarest first.
func (s *Searcher) weighTerms(ctx context.Context, question string, messages int, known *people.Directory) ([]term, error) {
	var texts []string
	for _, text := range analysis.Terms(question) {
		if len(texts) < maxTerms && !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	counts, missing := s.counts.lookUp(texts, messages)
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
	var terms []term
	for _, text := range texts {
		n := counts[text]
		idf := math.Log1p((float64(max(messages-n, 0)) + 0.5) / (float64(n) + 0.5))
		t := term{text: text, key: index.KeyOf(text), count: n, weight: idf}
		for _, handle := range known.Called(text) {
			t.senders = append(t.senders, index.SenderTerm(handle))
		}
		terms = append(terms, t)
	}
	slices.SortStableFunc(terms, func(a, b term) int { return cmp.Compare(a.count, b.count) })
	return terms, nil
}

// nominating returns the rarest terms, as far as the budget goes. Common words
// cost an index the most and tell it the least; they still count in the ranking.
func nominating(terms []term) (texts []string) {
	spent := 0
	for _, t := range terms {
		if spent += t.count; spent > postingsBudget && len(texts) >= leastNominating {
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

func (c *termCounts) lookUp(texts []string, messages int) (counts map[string]int, missing []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if drift := messages - c.messages; c.counts == nil || max(drift, -drift) > c.messages/50 {
		c.messages, c.counts = messages, map[string]int{}
	}
	counts = map[string]int{}
	for _, text := range texts {
		if n, ok := c.counts[text]; ok {
			counts[text] = n
		} else {
			missing = append(missing, text)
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
