package people

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/store"
)

// A List is everyone in a view, those with the most messages first.
type List struct {
	People []*Person

	view      store.View
	directory *Directory
	byHandle  map[model.ID]*Person
}

// LoadList counts the people in a view.
func LoadList(ctx context.Context, v store.View) (*List, error) {
	directory, err := NewCache().Load(ctx, v)
	if err != nil {
		return nil, err
	}
	present, err := v.People(ctx, store.PeopleQuery{})
	if err != nil {
		return nil, err
	}
	c := &List{view: v, directory: directory, byHandle: map[model.ID]*Person{}}
	ns := model.NamespaceOf(v.Name())
	linked := map[model.ID][]End{}
	for handle, ends := range directory.byHandle {
		linked[ns.Person(handle)] = ends
	}
	for _, p := range present {
		c.add(p, ns, linked[p.ID])
	}
	slices.SortStableFunc(c.People, func(a, b *Person) int { return cmp.Compare(b.Messages, a.Messages) })
	return c, nil
}

// add counts a handle. The first of a person's brings the others, which may have no message.
func (c *List) add(p store.Presence, ns model.Namespace, linked []End) {
	person := c.byHandle[p.ID]
	if person == nil {
		person = &Person{ID: p.ID, Handles: []Handle{{ID: p.ID}}}
		c.People = append(c.People, person)
		c.byHandle[p.ID] = person
		for _, e := range linked {
			if id := ns.Person(e.Handle); id != p.ID {
				person.Handles = append(person.Handles, unseenHandle(id, e))
				c.byHandle[id] = person
			}
		}
	}
	person.Handles[slices.IndexFunc(person.Handles, func(h Handle) bool { return h.ID == p.ID })] = Handle{p.ID, p.Address.Address, p.Name, p.Messages}
	// A handle that has sent nothing bears a name that others gave it.
	if p.Name != "" && (person.Name == "" || person.Sent == 0 && p.Sent > 0) {
		person.Name = p.Name
	}
	person.Messages += p.Messages
	person.Sent += p.Sent
}

// unseenHandle describes a linked handle that has no message. An address goes without
// the name in the link, since the message that gave it may be gone.
func unseenHandle(id model.ID, e End) Handle {
	if model.IsBareName(e.Handle) {
		return Handle{ID: id, Name: e.Name}
	}
	return Handle{ID: id, Address: e.Handle}
}

// Find returns the person with a handle's id or address, or else those with all the
// words of query in a name or an address.
func (c *List) Find(query string) (found []*Person) {
	for _, p := range c.People {
		if slices.ContainsFunc(p.Handles, func(h Handle) bool { return h.is(query) }) {
			return []*Person{p}
		}
		if slices.ContainsFunc(p.Handles, func(h Handle) bool { return h.has(query) }) {
			found = append(found, p)
		}
	}
	return found
}

// One returns the only person that Find finds, and the handle that query names.
func (c *List) One(query string) (*Person, Handle, error) {
	found := c.Find(query)
	switch {
	case len(found) == 0 || strings.TrimSpace(query) == "":
		return nil, Handle{}, fmt.Errorf("%q: %w; use an address or an id from the list of people", query, ErrNotFound)
	case len(found) > 1:
		return nil, Handle{}, usererr.Errorf(usererr.Conflict, "%q fits %d people; use an address or an id from the list of people", query, len(found))
	}
	return found[0], found[0].fitting(query)[0], nil
}

// namesakes returns the other people who bear one of p's names.
func (c *List) namesakes(p *Person) (others []*Person) {
	var names [][]string
	for _, h := range p.Handles {
		if name := words(h.Name); len(name) > 0 {
			names = append(names, name)
		}
	}
	for _, other := range c.People {
		if other.ID != p.ID && slices.ContainsFunc(other.Handles, func(h Handle) bool {
			theirs := words(h.Name)
			return slices.ContainsFunc(names, func(name []string) bool { return slices.Equal(name, theirs) })
		}) {
			others = append(others, other)
		}
	}
	return others
}

// handlesOf returns all of a person's handles, as messages give them.
func (c *List) handlesOf(ctx context.Context, p *Person) ([]string, error) {
	handle, err := c.spell(ctx, p.Handles[0])
	return c.directory.Handles(handle), err
}

// spell returns a handle as messages give it. For a bare name, only they know its chat.
func (c *List) spell(ctx context.Context, h Handle) (string, error) {
	if h.Address != "" {
		return h.Address, nil
	}
	ns := model.NamespaceOf(c.view.Name())
	for handle := range c.directory.byHandle {
		if ns.Person(handle) == h.ID {
			return handle, nil
		}
	}
	named := bearingName(h.Name)
	for page, err := range store.Pages(ctx, c.view, store.Page{Filter: named, Limit: recentMessages}) {
		if err != nil {
			return "", err
		}
		for _, m := range page {
			for _, a := range m.Everyone() {
				if ns.Person(m.Handle(a)) == h.ID {
					return m.Handle(a), nil
				}
			}
		}
	}
	return "", fmt.Errorf("%s: %w", h.ID, ErrNotFound)
}
