package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/people"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/service/brief"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
)

// A Person is a person with their collection.
type Person struct {
	Collection string `json:"collection"`
	*people.Person

	census *people.List
}

// A PersonList is a page of people, those with the most messages first.
type PersonList struct {
	People     []Person `json:"people" nullable:"false"`
	NextCursor string   `json:"next_cursor,omitempty"`
	Notice     string   `json:"notice,omitempty" doc:"Why the answer is empty or may be incomplete."`
}

// A Portrait is what one collection knows of a person.
type Portrait struct {
	Collection string `json:"collection"`
	people.Overview
	Notice string `json:"notice,omitempty" doc:"Why the answer is empty or may be incomplete."`
}

func (s *Session) findPeople(ctx context.Context, r Request, query string) (views []store.View, found []Person, err error) {
	if views, err = s.views(r.Collection); err != nil {
		return nil, nil, err
	}
	for _, v := range views {
		census, err := people.LoadList(ctx, v)
		if err != nil {
			return nil, nil, err
		}
		for _, p := range census.Find(query) {
			found = append(found, Person{v.Name(), p, census})
		}
	}
	slices.SortStableFunc(found, func(a, b Person) int { return cmp.Compare(b.Messages, a.Messages) })
	return views, found, nil
}

// People lists everyone, or those whom query fits.
func (s *Session) People(ctx context.Context, r Request, query string) (*PersonList, error) {
	views, found, err := s.findPeople(ctx, r, query)
	if err != nil {
		return nil, err
	}
	out := new(PersonList)
	if out.People, out.NextCursor, err = page(found, r.Cursor, r.limit()); err != nil {
		return nil, err
	}
	if out.Notice, err = s.mailNotice(ctx, views, len(found) == 0); err != nil {
		return nil, err
	}
	return out, s.record("list people", views, nil)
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
	offset, err := offsetOf(r.Cursor)
	if err != nil {
		return nil, err
	}
	views, p, err := s.findPerson(ctx, r, query)
	if err != nil {
		return nil, err
	}
	threads, err := p.census.Threads(ctx, p.Person, offset+r.limit()+1)
	if err != nil {
		return nil, forCaller(err)
	}
	out := &PersonThreads{Person: p.Person}
	out.Threads, out.NextCursor, _ = page(threads, r.Cursor, r.limit()) // The cursor has been read above.
	ids := shown{}
	for _, t := range out.Threads {
		ids.add(p.Collection, t.LatestID)
	}
	return out, s.record("list threads", views, ids)
}

// Person returns the one person whom query fits.
func (s *Session) Person(ctx context.Context, r Request, query string) (*Portrait, error) {
	views, p, err := s.findPerson(ctx, r, query)
	if err != nil {
		return nil, err
	}
	portrait, err := p.census.Overview(ctx, p.Person)
	if err != nil {
		return nil, forCaller(err)
	}
	ids := shown{}
	for _, t := range portrait.Threads {
		ids.add(p.Collection, t.LatestID)
	}
	notice, err := s.notice(ctx, views...)
	if err != nil {
		return nil, err
	}
	return &Portrait{p.Collection, *portrait, notice}, s.record("get person", views, ids)
}

// BriefPeople returns those whom query fits. If that is one person, their contacts
// and recent threads follow.
func (s *Session) BriefPeople(ctx context.Context, r BriefRequest, query string) (*brief.Answer, error) {
	views, found, err := s.findPeople(ctx, r.Request, query)
	if err != nil {
		return nil, err
	}
	var drafts []brief.FullItem
	for _, p := range found {
		drafts = append(drafts, draftOfPerson(p.Collection, "person", p.Person))
	}
	if len(found) == 1 {
		portrait, err := found[0].census.Overview(ctx, found[0].Person)
		if err != nil {
			return nil, err
		}
		openings, err := s.Openings(ctx, found[0].Collection, people.ThreadIDs(portrait.Threads))
		if err != nil {
			return nil, err
		}
		more := draftsOfPortrait(found[0].Collection, portrait, openings)
		if err := s.markThreads(ctx, found[0].Collection, portrait.Threads, more); err != nil {
			return nil, err
		}
		drafts = append(drafts, more...)
	}
	rest, offset, err := pageFrom(drafts, r.Cursor)
	if err != nil {
		return nil, err
	}
	return s.answer(ctx, "people", r, views, &brief.Answer{}, first(rest, maxLimit), byOffset(leastMessageBytes, offset, len(drafts)))
}

func draftOfPerson(collection, why string, p *people.Person) brief.FullItem {
	var handles []string
	for _, h := range p.Handles {
		handles = append(handles, cmp.Or(h.Address, h.Name))
	}
	item := brief.Item{ID: p.ID.String(), Collection: collection, Why: fmt.Sprintf("%s; messages: %d", why, p.Messages)}
	return brief.FullItem{Item: item, Heading: []string{p.Name}, Body: strings.Join(handles, ", ")}
}

func draftsOfPortrait(collection string, p *people.Overview, openings map[model.ID]string) (drafts []brief.FullItem) {
	for _, t := range p.Threads {
		d := brief.NewFullItem(t.LatestID, "", nil, t.Date, model.Address{})
		d.Collection, d.Why, d.Body = collection, "recent thread", search.Titled(t.Subject, openings[t.ThreadID])
		drafts = append(drafts, d)
	}
	for _, c := range p.Contacts {
		item := brief.Item{ID: c.ID.String(), Collection: collection, Why: fmt.Sprintf("contact; shared recent threads: %d", c.Threads)}
		drafts = append(drafts, brief.FullItem{Item: item, Body: brief.Person(c.Address)})
	}
	for _, other := range p.Namesakes {
		drafts = append(drafts, draftOfPerson(collection, "same name, not known to be the same person", other))
	}
	return drafts
}

// Merge makes handles one person, and returns that person.
func (s *Session) Merge(ctx context.Context, collection string, handles []string) (*Portrait, error) {
	return s.relink(ctx, collection, handles, people.MergeHandles)
}

// Split parts handles, and returns the first's person.
func (s *Session) Split(ctx context.Context, collection string, handles []string) (*Portrait, error) {
	return s.relink(ctx, collection, handles, people.SplitHandles)
}

func (s *Session) relink(ctx context.Context, collection string, handles []string, do func(context.Context, store.Collection, audit.Actor, []string) error) (*Portrait, error) {
	c, err := s.one(keys.Admin, collection)
	if err != nil {
		return nil, err
	}
	if err := do(ctx, c, s.actor, handles); err != nil {
		return nil, forCaller(err)
	}
	return s.Person(ctx, Request{Collection: c.Name()}, handles[0])
}
