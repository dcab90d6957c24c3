package service

import (
	"cmp"
	"context"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/people"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/store"
)

// A Person is a person with their collection.
type Person struct {
	Collection string `json:"collection"`
	*people.Person

	// list is the collection's people, among whom this one was found.
	list *people.List
}

// A PersonList is a page of people, those with the most messages first.
type PersonList struct {
	People     []Person `json:"people" nullable:"false"`
	NextCursor string   `json:"next_cursor,omitempty"`
	Notice     string   `json:"notice,omitempty" doc:"Why the answer is empty or may be incomplete."`
	// Total counts the people on all pages.
	Total int `json:"-"`
}

// A PersonOverview is what one collection knows of a person.
type PersonOverview struct {
	Collection string `json:"collection"`
	people.Overview
	Notice string `json:"notice,omitempty" doc:"Why the answer is empty or may be incomplete."`
}

// A RecentThread is a thread with one of its messages.
type RecentThread = people.Thread

// ThreadIDs returns those of the person's recent threads.
func (p *PersonOverview) ThreadIDs() []model.ID { return people.ThreadIDs(p.Threads) }

// People lists those whom query fits, or everyone for "".
func (s *Session) People(ctx context.Context, r Request, query string) (*PersonList, error) {
	views, found, err := s.findPeople(ctx, r, query)
	if err != nil {
		return nil, err
	}
	return s.listPeople(ctx, r, views, found)
}

// Person returns the one person whom query fits.
func (s *Session) Person(ctx context.Context, r Request, query string) (*PersonOverview, error) {
	views, p, err := s.findPerson(ctx, r, query)
	if err != nil {
		return nil, err
	}
	return s.overview(ctx, views, p)
}

// WhoIs is [Session.People]. If query fits exactly one person, it also returns their overview.
func (s *Session) WhoIs(ctx context.Context, r Request, query string) (*PersonList, *PersonOverview, error) {
	views, found, err := s.findPeople(ctx, r, query)
	if err != nil {
		return nil, nil, err
	}
	list, err := s.listPeople(ctx, r, views, found)
	if err != nil || len(found) != 1 {
		return list, nil, err
	}
	overview, err := s.overview(ctx, views, found[0])
	return list, overview, err
}

func (s *Session) findPeople(ctx context.Context, r Request, query string) ([]store.View, []Person, error) {
	views, err := s.views(r.Collection)
	if err != nil {
		return nil, nil, err
	}
	var found []Person
	for _, v := range views {
		list, err := people.LoadList(ctx, v)
		if err != nil {
			return nil, nil, err
		}
		for _, p := range list.Find(query) {
			found = append(found, Person{Collection: v.Name(), Person: p, list: list})
		}
	}
	slices.SortStableFunc(found, func(a, b Person) int { return cmp.Compare(b.Messages, a.Messages) })
	return views, found, nil
}

func (s *Session) findPerson(ctx context.Context, r Request, query string) ([]store.View, Person, error) {
	views, found, err := s.findPeople(ctx, r, query)
	switch {
	case err != nil:
		return nil, Person{}, err
	case len(found) == 0:
		return nil, Person{}, s.notFound(ctx, views, "no such person; use an address or an id from the list of people")
	case len(found) > 1:
		return nil, Person{}, usererr.Errorf(usererr.Conflict, "that fits %d people; use an id from the list of people", len(found))
	}
	return views, found[0], nil
}

func (s *Session) listPeople(ctx context.Context, r Request, views []store.View, found []Person) (*PersonList, error) {
	page, next, err := pageOf(s, found, r)
	if err != nil {
		return nil, err
	}
	notice, err := s.mailNotice(ctx, views, len(found) == 0)
	if err != nil {
		return nil, err
	}
	list := &PersonList{People: page, NextCursor: next, Notice: notice, Total: len(found)}
	return list, s.logRead("list people", shownIn(views...))
}

func (s *Session) overview(ctx context.Context, views []store.View, p Person) (*PersonOverview, error) {
	overview, err := p.list.Overview(ctx, p.Person)
	if err != nil {
		return nil, err
	}
	notice, err := s.notice(ctx, views...)
	if err != nil {
		return nil, err
	}
	shown := shownIn(views...)
	for _, t := range overview.Threads {
		shown.Add(p.Collection, t.LatestID)
	}
	return &PersonOverview{Collection: p.Collection, Overview: *overview, Notice: notice}, s.logRead("get person", shown)
}

// SenderOf returns the id of a message's sender. A name would not do: two chats may each have an Alex.
func (s *Session) SenderOf(ctx context.Context, r Request, messageID string) (model.ID, error) {
	v, m, err := lookUp(ctx, s, r, messageID, func(ctx context.Context, v store.View, id string) (*model.Message, error) {
		m, err := lookup.Stored(ctx, v, id)
		if m == nil && err == nil {
			return nil, lookup.ErrNotFound
		}
		return m, err
	})
	if err != nil {
		return model.None, err
	}
	return model.NamespaceOf(v.Name()).Person(m.Handle(m.From)), nil
}

// PersonThreads is a page of one person's threads, the latest first.
type PersonThreads struct {
	Person     *people.Person
	Threads    []people.Thread
	NextCursor string
}

// ThreadsOf lists the threads of the one person whom query fits.
func (s *Session) ThreadsOf(ctx context.Context, r Request, query string) (*PersonThreads, error) {
	depth, err := s.depth(r)
	if err != nil {
		return nil, err
	}
	views, p, err := s.findPerson(ctx, r, query)
	if err != nil {
		return nil, err
	}
	threads, err := p.list.Threads(ctx, p.Person, depth)
	if err != nil {
		return nil, err
	}
	page, next, err := pageOf(s, threads, r)
	if err != nil {
		return nil, err
	}
	shown := shownIn(views...)
	for _, t := range page {
		shown.Add(p.Collection, t.LatestID)
	}
	return &PersonThreads{Person: p.Person, Threads: page, NextCursor: next}, s.logRead("list threads", shown)
}

// Merge makes several handles one person, and returns that person.
func (s *Session) Merge(ctx context.Context, collection string, handles []string) (*PersonOverview, error) {
	c, err := s.oneCollection(keys.Admin, collection)
	if err != nil {
		return nil, err
	}
	if err := people.MergeHandles(ctx, c, s.actor, handles); err != nil {
		return nil, err
	}
	return s.widest().Person(ctx, Request{Collection: c.Name()}, handles[0])
}

// Split takes a handle from its person, or undoes the merge of several. It returns the first one's person.
func (s *Session) Split(ctx context.Context, collection string, handles []string) (*PersonOverview, error) {
	c, err := s.oneCollection(keys.Admin, collection)
	if err != nil {
		return nil, err
	}
	if err := people.SplitHandles(ctx, c, s.actor, handles); err != nil {
		return nil, err
	}
	return s.widest().Person(ctx, Request{Collection: c.Name()}, handles[0])
}
