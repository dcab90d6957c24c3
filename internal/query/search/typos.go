package search

import (
	"context"
	"maps"
	"slices"

	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/embed/vocabulary"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/analysis"
)

const (
	// maxTypos is how many words of a question may be corrected. Each costs some hundred look-ups.
	maxTypos = 2
	// A word with fewer than minTypoLetters is one slip away from too many others.
	minTypoLetters = 5
)

// forgiveTypos gives each term that no message has the most common word that is one slip away, as a
// further form. The words come from the index, so they are those of the messages in view, as of now.
func (r *run) forgiveTypos(ctx context.Context, terms []term, counts map[string]int) error {
	if r.Mode != Hybrid {
		return nil
	}
	isLoose := map[string]bool{} // A phrase, a prefix or a part of an OR must match as it is.
	for _, word := range r.parsed.Words {
		for _, term := range analysis.Terms(word.String()) {
			isLoose[term] = true
		}
	}
	tried := 0
	for i := range terms {
		t := &terms[i]
		isFound := slices.ContainsFunc(t.forms, func(form string) bool { return counts[form] > 0 })
		mayBeTypo := isLoose[t.text] && vocabulary.IsWord(t.word) && len([]rune(t.word)) >= minTypoLetters && len(t.senders) == 0
		if isFound || !mayBeTypo || tried == maxTypos {
			continue
		}
		dictionary := r.dictionary(ctx)
		if dictionary != nil && dictionary.Knows(t.word) {
			continue
		}
		isElsewhere, err := r.isInAnotherCollection(ctx, t.text)
		if err != nil {
			return err
		}
		if isElsewhere {
			continue
		}
		tried++
		if err := r.correct(ctx, t, counts); err != nil {
			return err
		}
		r.hasGuessed = r.hasGuessed || t.corrected != "" && dictionary == nil
	}
	return nil
}

// correct gives t the most common of its slips, if a message has any, and adds that one's count to counts.
func (r *run) correct(ctx context.Context, t *term, counts map[string]int) error {
	wordsOf := analysis.Slips(t.word)
	best, most := "", 0
	for batch := range slices.Chunk(slices.Sorted(maps.Keys(wordsOf)), maxTerms) {
		taken, err := r.collection.CountTerms(ctx, batch, maxCount, store.Filter{})
		if err != nil {
			return err
		}
		for at, n := range taken {
			if n > most {
				best = batch[at]
				most = n
			}
		}
	}
	if most == 0 {
		return nil
	}
	counts[best] = most
	t.forms = append(t.forms, best)
	words := wordsOf[best]
	t.corrected = words[0]
	if dictionary := r.dictionary(ctx); dictionary != nil { // It shows "update" rather than "updat".
		t.corrected = words[max(slices.IndexFunc(words, dictionary.Knows), 0)]
	}
	return nil
}

// isInAnotherCollection reports whether one of the request's other collections has a term.
func (r *run) isInAnotherCollection(ctx context.Context, term string) (bool, error) {
	for _, other := range r.searchers {
		if other == r.Searcher {
			continue
		}
		counts, err := other.collection.CountTerms(ctx, []string{term}, 1, store.Filter{})
		if err != nil || counts[0] > 0 {
			return true, err
		}
	}
	return false, nil
}

// dictionary returns the model if it can tell real words, or else nil. Then "lease" is not taken
// for "least", although no message has it.
func (r *run) dictionary(ctx context.Context) embedder.WordEmbedder {
	if !r.comparesMeaning() {
		return nil
	}
	e, _ := r.embedder(ctx) // If the model does not open, the search itself reports that.
	ofWords, _ := e.(embedder.WordEmbedder)
	return ofWords
}
