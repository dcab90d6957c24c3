package people

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

const (
	// recentMessages is how many of a person's latest messages an overview is based on.
	recentMessages = 200
	// maxListed bounds each list in an overview.
	maxListed = 10
)

// An Overview is what a collection knows about one person.
type Overview struct {
	Person
	Threads  []Thread  `json:"threads" nullable:"false" doc:"The latest first."`
	Contacts []Contact `json:"contacts" nullable:"false" doc:"The most frequent first."`
	// Namesakes may be the same person under another handle, or someone else who uses the name.
	Namesakes []*Person `json:"namesakes,omitempty" doc:"Others with an equal name. Nothing else says that they are this person."`
}

// A Thread is one that a person takes part in, with their latest message in it.
type Thread struct {
	ThreadID model.ID  `json:"thread_id"`
	Subject  string    `json:"subject"`
	Kind     string    `json:"kind"`
	LatestID model.ID  `json:"latest_id"`
	Date     time.Time `json:"date,omitzero"`
}

// ThreadOf returns a message's thread, with that message as the latest.
func ThreadOf(latest *model.Message) Thread {
	return Thread{ThreadID: latest.Thread, Subject: latest.Title(), Kind: latest.Kind, LatestID: latest.ID, Date: latest.Date}
}

// A Contact is someone who shares recent threads with a person.
type Contact struct {
	ID model.ID `json:"id"`
	model.Address
	Threads int `json:"threads"`
}

// Overview gathers a person's recent threads and frequent contacts.
func (l *List) Overview(ctx context.Context, p *Person) (*Overview, error) {
	theirs, err := l.filterFor(ctx, p)
	if err != nil {
		return nil, err
	}
	latest, err := l.latest(ctx, theirs)
	if err != nil {
		return nil, err
	}
	namesakes := l.namesakes(p)
	overview := &Overview{Person: *p, Threads: []Thread{}, Namesakes: namesakes[:min(len(namesakes), maxListed)]}
	var threads []model.ID
	for _, m := range latest {
		if slices.Contains(threads, m.Thread) {
			continue
		}
		threads = append(threads, m.Thread)
		if len(threads) <= maxListed {
			overview.Threads = append(overview.Threads, ThreadOf(m))
		}
	}
	members, err := l.view.Messages(ctx, store.Selection{Threads: threads})
	if err != nil {
		return nil, err
	}
	overview.Contacts = l.contacts(p, members)
	return overview, nil
}

// latest returns the most recent of the messages that pass a filter.
func (l *List) latest(ctx context.Context, filter store.Filter) ([]*model.Message, error) {
	var latest []*model.Message
	for page, err := range store.NewHorizon().Latest(ctx, l.view, store.Page{Filter: filter, Limit: recentMessages}) {
		if err != nil {
			return nil, err
		}
		latest = append(latest, page...)
		if len(latest) >= recentMessages {
			return latest[:recentMessages], nil
		}
	}
	return latest, nil
}

// contacts returns the people other than p who take part in the most threads among the messages.
func (l *List) contacts(p *Person, messages []*model.Message) []Contact {
	ns := model.NamespaceOf(l.view.Name())
	threads := map[*Person]map[model.ID]bool{}
	for _, m := range messages {
		for _, a := range m.Everyone() {
			other := l.byHandle[ns.Person(m.Handle(a))]
			if other == nil || other == p {
				continue
			}
			if threads[other] == nil {
				threads[other] = map[model.ID]bool{}
			}
			threads[other][m.Thread] = true
		}
	}
	others := slices.SortedFunc(maps.Keys(threads), func(a, b *Person) int {
		return cmp.Or(cmp.Compare(len(threads[b]), len(threads[a])), model.CompareIDs(a.ID, b.ID))
	})
	contacts := []Contact{}
	for _, other := range others[:min(len(others), maxListed)] {
		address := model.Address{Address: other.Handles[0].Address, Name: other.Name}
		contacts = append(contacts, Contact{ID: other.ID, Address: address, Threads: len(threads[other])})
	}
	return contacts
}
