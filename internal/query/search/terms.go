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
	// maxTerms is the most that a store accepts in one query. Further terms of a question are ignored.
	maxTerms = 64
	// maxCount is where counting a term's messages stops. A term that is more common weighs little anyway.
	maxCount = 20_000
	// postingsBudget bounds how many entries of the full-text index are read to find candidates.
	// The minLookedUp rarest terms are read whatever they cost.
	postingsBudget = 3000
	minLookedUp    = 3
	// minCachedCount is the count from which a term's count is cached. Such counts are slow to take and slow to change.
	minCachedCount = 200
	// maxCachedTerms bounds the cached counts of one searcher.
	maxCachedTerms = 4096
)

// A term is a word of the question, as it is indexed.
type term struct {
	text string
	// word is the word itself, folded. corrected is the word that was probably meant, if it seems mistyped.
	word, corrected string
	// forms are the indexed terms that count as the word: text itself, its variants, and a month's [index.DateTerm].
	// Once the term is weighed, they are only those that some message has, and keys has their keys.
	forms []string
	keys  []index.Key
	// count is the number of messages that have the term, and weight is its inverse document frequency.
	count  int
	weight float64
	// implied is true for a month or a year that the user did not type, as for "last week".
	implied bool
	// mayName is true if the term may be a sender's name, and isName if the question seems to mean it as one.
	mayName, isName bool
	// senders has an [index.SenderTerm] for each handle of the linked people with this name.
	senders []string
}

// use returns where the message with profile p has the term, in any of its forms.
func (t term) use(p index.Profile) (use index.Use) {
	for _, key := range t.keys {
		use = use.Or(p.Use(key))
	}
	return use
}

// namesSender reports whether t names the sender of the message with profile p.
func (t term) namesSender(p index.Profile) bool {
	return t.mayName && t.use(p).Has(index.InSender) ||
		slices.ContainsFunc(t.senders, func(sender string) bool { return p.Use(index.KeyOf(sender)) != 0 })
}

// termsOf returns the distinct terms of a question, and then those of its period.
func termsOf(q question, known *people.Directory) (terms []term) {
	add := func(t term) {
		if len(terms) < maxTerms && !slices.ContainsFunc(terms, func(other term) bool { return other.text == t.text }) {
			t.forms = append(t.forms, t.text)
			if index.IsDate(t.text) {
				t.forms = append(t.forms, index.DateTerm(t.text))
			}
			terms = append(terms, t)
		}
	}
	for word, forms := range analysis.QueryWords(q.topic) {
		t := term{text: word.Term, word: word.Word, forms: forms, mayName: q.mayName(word.Term, word.At)}
		t.isName = slices.Contains(q.names, t.text)
		if t.mayName {
			for _, handle := range known.Called(t.text) {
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

// weighTerms sets r's terms, with the count and the weight of each, rarest first.
func (r *run) weighTerms(ctx context.Context) error {
	terms := termsOf(r.asked, r.scope.People)
	counts, err := r.countForms(ctx, terms)
	if err != nil {
		return err
	}
	if r.isRanked() {
		if err := r.forgiveTypos(ctx, terms, counts); err != nil {
			return err
		}
	}
	for i := range terms {
		t := &terms[i]
		t.forms = slices.DeleteFunc(t.forms, func(form string) bool { return counts[form] == 0 && form != t.text })
		for _, form := range t.forms {
			t.keys = append(t.keys, index.KeyOf(form))
			t.count = max(t.count, counts[form]) // The same messages have several of them.
		}
		t.weight = math.Log1p((float64(max(r.state.Messages-t.count, 0)) + 0.5) / (float64(t.count) + 0.5)) // as in BM25
	}
	// An implied term that no message has would lower every score, and make the answer look weak.
	terms = slices.DeleteFunc(terms, func(t term) bool { return t.implied && t.count == 0 })
	slices.SortStableFunc(terms, func(a, b term) int { return cmp.Compare(a.count, b.count) })
	r.terms = terms
	return nil
}

// countForms returns the number of messages that have each form of the terms.
func (r *run) countForms(ctx context.Context, terms []term) (map[string]int, error) {
	var forms []string
	for _, t := range terms {
		forms = append(forms, t.forms...)
	}
	counts, missing := r.counts.lookUp(forms, r.state.Messages)
	for batch := range slices.Chunk(missing, maxTerms) {
		taken, err := r.collection.CountTerms(ctx, batch, maxCount, store.Filter{})
		if err != nil {
			return nil, err
		}
		for i, form := range batch {
			counts[form] = taken[i]
		}
	}
	r.counts.keep(counts)
	return counts, nil
}

// termsToLookUp returns the rarest terms, as far as postingsBudget allows, and the senders' terms.
// Common words cost the index the most and select the least. They still count in the ranking.
func termsToLookUp(terms []term) (texts []string) {
	var spent, taken int
	for _, t := range terms {
		spent += t.count
		if spent > postingsBudget && taken >= minLookedUp {
			break
		}
		if t.count > 0 {
			texts = append(texts, t.forms...)
			taken++
		}
	}
	for _, t := range terms {
		texts = append(texts, t.senders...)
	}
	return texts[:min(len(texts), maxTerms)]
}

// termCounts caches the counts of common terms, until the number of messages has changed by 2%.
// Once it is full, further terms are counted at each search.
type termCounts struct {
	mu       sync.Mutex
	messages int
	counts   map[string]int
}

// lookUp returns the cached counts of the terms, and the terms that have none.
func (c *termCounts) lookUp(terms []string, messages int) (counts map[string]int, missing []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if drift := messages - c.messages; c.counts == nil || max(drift, -drift) > c.messages/50 {
		c.messages = messages
		c.counts = map[string]int{}
	}
	counts = map[string]int{}
	for _, t := range terms {
		if n, ok := c.counts[t]; ok {
			counts[t] = n
		} else {
			missing = append(missing, t)
		}
	}
	return counts, missing
}

func (c *termCounts) keep(counts map[string]int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for text, n := range counts {
		if n >= minCachedCount && len(c.counts) < maxCachedTerms {
			c.counts[text] = n
		}
	}
}
