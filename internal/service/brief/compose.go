package brief

import (
	"cmp"
	"context"
	"maps"

	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/service"
	"github.com/skein/skein/internal/service/cursor"
)

// The least of a text that is worth showing: of a passage, and of a message in its thread.
const (
	minPassageBytes = 80
	minMessageBytes = 1200
)

// A Request is a read whose answer has to fit a budget.
type Request struct {
	service.Request
	// Budget is in tokens. 0 means [DefaultBudget].
	Budget int
}

// upTo returns the request for the first n items of a list in r's collection.
func (r Request) upTo(n int) service.Request {
	return service.Request{Collection: r.Collection, Limit: n, Zone: r.Zone}
}

// material is what the reads have found for one answer, before it is cut to the budget.
type material struct {
	// Answer has the fields that do not depend on the budget.
	Answer
	// items start at the request's cursor.
	items []fullItem
	page  page
	// collection is the one that the answer is about, where that is not the request's.
	collection string
	// memoriesOnly says that having no items tells nothing about the mail.
	memoriesOnly bool
	// alsoShows are the messages of which the answer shows something outside its items.
	alsoShows service.Shown
}

// compose answers a request with what gather finds, and logs under action only the items that fit.
//
// gather calls the session that it is given, and makes a [fullItem] of each result: an item with its
// whole text, as [messageItem] does. [fromCursor] turns such a list into the material to return, also
// if it has only one item. compose then shortens the texts, and leaves what does not fit for the next page.
func compose(
	ctx context.Context, s *service.Session, action string, r Request, gather func(*service.Session) (*material, error),
) (*Answer, error) {
	budget := cmp.Or(r.Budget, DefaultBudget)
	if budget < MinBudget || budget > MaxBudget {
		return nil, usererr.Errorf(usererr.Invalid, "the budget is %d tokens; use %d to %d", budget, MinBudget, MaxBudget)
	}
	var answer Answer
	err := s.Compose(action, func(reads *service.Session) (service.Shown, error) {
		m, err := gather(reads)
		if err != nil {
			return nil, err
		}
		caveats, err := reads.Caveats(ctx, cmp.Or(m.collection, r.Collection), len(m.items) == 0 && !m.memoriesOnly)
		if err != nil {
			return nil, err
		}
		answer = m.Answer
		answer.Notice = cmp.Or(caveats.Notice, m.Notice)
		answer.Freshness = caveats.Freshness
		m.page.budget = budget
		m.page.namesCollections = len(s.Key().Grants) > 1
		m.page.fit(&answer, m.items)

		shown := service.Shown{}
		maps.Copy(shown, m.alsoShows)
		for _, item := range m.items[:len(answer.Items)] {
			shown.Add(item.collection, item.id)
			shown.Add(item.collection, item.alsoShows...)
		}
		return shown, nil
	})
	if err != nil {
		return nil, err
	}
	return &answer, nil
}

// fromCursor returns up to limit items of a list from a cursor on, and the page that continues the list.
func fromCursor(list []fullItem, at string, limit, minBytes int) (*material, error) {
	offset, err := cursor.Offset(at)
	if err != nil {
		return nil, err
	}
	next := func(shown, _ int) string { return cursor.At(offset+shown, len(list)) }
	return &material{
		items: first(list[min(offset, len(list)):], limit),
		page:  page{minBytes: minBytes, next: next},
	}, nil
}

// addSearchState passes on what a search says about its own quality.
func (m *material) addSearchState(found *service.Results) {
	m.Weak = found.Weak
	m.Notice = found.Explanation
	m.WordsOnly = found.WordsOnly
	m.PendingEmbeddings = found.PendingEmbeddings
	m.PendingThreads = found.PendingThreads
}

func first[T any](list []T, n int) []T { return list[:min(len(list), n)] }

func last[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }
