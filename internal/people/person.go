package people

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skein/skein/internal/analysis"
	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/store"
)

// ErrNotFound says that a collection has nobody by some name.
var ErrNotFound = errors.New("no such person")

// A NameError says that a name fits several people, or no link.
type NameError string

func (e NameError) Error() string { return string(e) }

// A Person is one or more handles.
type Person struct {
	// ID and Name are those of the handle with the most messages.
	ID       model.ID `json:"id"`
	Name     string   `json:"name,omitempty"`
	Handles  []Handle `json:"handles" nullable:"false"`
	Messages int      `json:"messages" doc:"Sent and received."`
	Sent     int      `json:"sent"`
}

// A Handle is an address, a chat id, or a bare name within its chat.
type Handle struct {
	ID       model.ID `json:"id"`
	Address  string   `json:"address,omitempty"`
	Name     string   `json:"name,omitempty"`
	Messages int      `json:"messages"`
}

// A Census is everyone in a view, those with the most messages first.
type Census struct {
	People []*Person

	view      store.View
	directory *Directory
	byHandle  map[model.ID]*Person
}

// TakeCensus counts the people in a view.
func TakeCensus(ctx context.Context, v store.View) (*Census, error) {
	directory, err := NewMirror().Load(ctx, v)
	if err != nil {
		return nil, err
	}
	present, err := v.People(ctx, store.PeopleQuery{})
	if err != nil {
		return nil, err
	}
	c := &Census{view: v, directory: directory, byHandle: map[model.ID]*Person{}}
	ns, linked := model.NamespaceOf(v.Name()), map[model.ID][]End{}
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
func (c *Census) add(p store.Presence, ns model.Namespace, linked []End) {
	person := c.byHandle[p.ID]
	if person == nil {
		person = &Person{ID: p.ID, Handles: []Handle{{ID: p.ID}}}
		c.People, c.byHandle[p.ID] = append(c.People, person), person
		for _, e := range linked {
			if id := ns.Person(e.Handle); id != p.ID {
				person.Handles, c.byHandle[id] = append(person.Handles, Handle{ID: id, Address: e.address().Address, Name: e.Name}), person
			}
		}
	}
	person.Handles[slices.IndexFunc(person.Handles, func(h Handle) bool { return h.ID == p.ID })] = Handle{p.ID, p.Address.Address, p.Name, p.Messages}
	person.Name, person.Messages, person.Sent = cmp.Or(person.Name, p.Name), person.Messages+p.Messages, person.Sent+p.Sent
}

// Find returns the person with a handle's id or address, or else those with all the
// words of query in a name or an address.
func (c *Census) Find(query string) (found []*Person) {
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
func (c *Census) One(query string) (*Person, Handle, error) {
	found := c.Find(query)
	switch {
	case len(found) == 0 || strings.TrimSpace(query) == "":
		return nil, Handle{}, fmt.Errorf("%q: %w; use an address or an id from the list of people", query, ErrNotFound)
	case len(found) > 1:
		return nil, Handle{}, NameError(fmt.Sprintf("%q fits %d people; use an address or an id from the list of people", query, len(found)))
	}
	return found[0], found[0].fitting(query)[0], nil
}

// fitting returns the handle that query spells, or else those that have its words.
func (p *Person) fitting(query string) []Handle {
	if i := slices.IndexFunc(p.Handles, func(h Handle) bool { return h.is(query) }); i >= 0 {
		return p.Handles[i : i+1]
	}
	return slices.DeleteFunc(slices.Clone(p.Handles), func(h Handle) bool { return !h.has(query) })
}

func (h Handle) is(query string) bool {
	query = model.FoldAddress(unbracket(query))
	return query != "" && (query == h.Address || query == h.ID.String())
}

// has is false for a whole address, which another that merely shares its words is not.
func (h Handle) has(query string) bool {
	if strings.Index(query, "@") > 0 {
		return false
	}
	own := words(h.Name + " " + h.Address)
	return !slices.ContainsFunc(words(query), func(word string) bool { return !slices.Contains(own, word) })
}

func words(text string) []string {
	all := analysis.WordsOf(text)
	slices.Sort(all) // Names are written both ways round.
	return all
}

// namesakes returns the other people who bear one of p's names.
func (c *Census) namesakes(p *Person) (others []*Person) {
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
