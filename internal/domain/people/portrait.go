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
	// Contacts are counted in the threads of so many of a person's latest messages.
	recentMessages = 200
	listed         = 10
)

// A Overview is what a collection knows of one person.
type Overview struct {
	Person
	Threads  []Thread  `json:"threads" nullable:"false" doc:"The latest first."`
	Contacts []Contact `json:"contacts" nullable:"false" doc:"The most frequent first."`
	// Namesakes may be the same person, or someone who typed the name.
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

// A Contact is someone who shares recent threads with a person.
type Contact struct {
	ID model.ID `json:"id"`
	model.Address
	Threads int `json:"threads"`
}

// Overview gathers a person's recent threads and frequent contacts.
func (c *List) Overview(ctx context.Context, p *Person) (*Overview, error) {
	theirs, err := c.filterFor(ctx, p)
	if err != nil {
		return nil, err
	}
	latest, err := c.latest(ctx, theirs)
	if err != nil {
		return nil, err
	}
	namesakes := c.namesakes(p)
	portrait := &Overview{Person: *p, Threads: []Thread{}, Namesakes: namesakes[:min(len(namesakes), listed)]}
	threads := []model.ID(nil)
	for _, m := range latest {
		if slices.Contains(threads, m.Thread) {
			continue
		}
		threads = append(threads, m.Thread)
		if len(threads) <= listed {
			portrait.Threads = append(portrait.Threads, Thread{m.Thread, m.Title(), m.Kind, m.ID, m.Date})
		}
	}
	members, err := c.view.Messages(ctx, store.Selection{Threads: threads})
	portrait.Contacts = c.contacts(p, members)
	return portrait, err
}

// latest returns the most recent of the messages that pass a filter.
func (c *List) latest(ctx context.Context, filter store.Filter) ([]*model.Message, error) {
	var latest []*model.Message
	for page, err := range store.NewHorizon().Latest(ctx, c.view, store.Page{Filter: filter, Limit: recentMessages}) {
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

func (c *List) contacts(p *Person, messages []*model.Message) []Contact {
	ns := model.NamespaceOf(c.view.Name())
	shared := map[*Person]map[model.ID]bool{}
	for _, m := range messages {
		for _, a := range m.Everyone() {
			if other := c.byHandle[ns.Person(m.Handle(a))]; other != nil && other != p {
				if shared[other] == nil {
					shared[other] = map[model.ID]bool{}
				}
				shared[other][m.Thread] = true
			}
		}
	}
	others := slices.SortedFunc(maps.Keys(shared), func(a, b *Person) int {
		return cmp.Or(cmp.Compare(len(shared[b]), len(shared[a])), model.CompareIDs(a.ID, b.ID))
	})
	contacts := []Contact{}
	for _, other := range others[:min(len(others), listed)] {
		contacts = append(contacts, Contact{other.ID, model.Address{Address: other.Handles[0].Address, Name: other.Name}, len(shared[other])})
	}
	return contacts
}
