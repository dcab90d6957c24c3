package people

import (
	"context"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/analysis"
	"github.com/skein/skein/internal/text/index"
)

// isAddress tells "tom@example.com" from a chat name such as "Tom @ Work".
func isAddress(query string) bool {
	return strings.Index(query, "@") > 0 && !strings.Contains(unbracket(query), " ")
}

// nameFilter returns a filter that passes every message from or to a bare name. Only the words
// of a name are indexed, so for a name without words, such as an emoji, it passes everything.
func nameFilter(name string) store.Filter {
	words := analysis.WordsOf(name)
	if len(words) == 0 {
		return store.Filter{}
	}
	return store.Filter{Any: [][]string{{"from:" + words[0], "to:" + words[0]}}}
}

// filterFor returns the filter for the messages that a person has sent or received.
func (l *List) filterFor(ctx context.Context, p *Person) (store.Filter, error) {
	handles, err := l.handlesOf(ctx, p)
	if err != nil {
		return store.Filter{}, err
	}
	var facets []string
	for _, handle := range handles {
		facets = append(facets, index.Party(handle))
	}
	return store.Filter{Any: [][]string{facets}}, nil
}

// Threads returns up to limit of the threads that a person takes part in, the latest first.
func (l *List) Threads(ctx context.Context, p *Person, limit int) ([]Thread, error) {
	theirs, err := l.filterFor(ctx, p)
	if err != nil {
		return nil, err
	}
	var threads []Thread
	seen := map[model.ID]bool{}
	for page, err := range store.NewHorizon().Latest(ctx, l.view, store.Page{Filter: theirs, Limit: recentMessages}) {
		if err != nil {
			return nil, err
		}
		for _, m := range page {
			if seen[m.Thread] {
				continue
			}
			seen[m.Thread] = true
			threads = append(threads, ThreadOf(m))
			if len(threads) == limit {
				return threads, nil
			}
		}
	}
	return threads, nil
}

// ThreadIDs returns the id of each thread.
func ThreadIDs(threads []Thread) []model.ID {
	var ids []model.ID
	for _, t := range threads {
		ids = append(ids, t.ThreadID)
	}
	return ids
}
