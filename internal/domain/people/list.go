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

// A List is all people in a view of a collection. Those with the most messages come first.
type List struct {
	People []*Person

	view      store.View
	directory *Directory
	// byHandle is keyed by the id of each handle.
	byHandle map[model.ID]*Person
}

// LoadList reads the handles in a view with their message counts, and groups linked handles into people.
func LoadList(ctx context.Context, v store.View) (*List, error) {
	directory, err := readDirectory(ctx, v)
	if err != nil {
		return nil, err
	}
	present, err := v.People(ctx, store.PeopleQuery{})
	if err != nil {
		return nil, err
	}
	list := &List{view: v, directory: directory, byHandle: map[model.ID]*Person{}}
	ns := model.NamespaceOf(v.Name())
	linked := map[model.ID][]End{}
	for handle, ends := range directory.byHandle {
		linked[ns.Person(handle)] = ends
	}
	for _, p := range present {
		list.add(p, ns, linked[p.ID])
	}
	slices.SortStableFunc(list.People, func(a, b *Person) int { return cmp.Compare(b.Messages, a.Messages) })
	return list, nil
}

// add adds one handle's counts to its person. The first handle of a person creates that person
// with all linked handles, since some of those may have no message.
func (l *List) add(p store.Presence, ns model.Namespace, linked []End) {
	person := l.byHandle[p.ID]
	if person == nil {
		person = &Person{ID: p.ID, Handles: []Handle{{ID: p.ID}}}
		l.People = append(l.People, person)
		l.byHandle[p.ID] = person
		for _, e := range linked {
			if id := ns.Person(e.Handle); id != p.ID {
				person.Handles = append(person.Handles, unseenHandle(id, e))
				l.byHandle[id] = person
			}
		}
	}
	i := slices.IndexFunc(person.Handles, func(h Handle) bool { return h.ID == p.ID })
	person.Handles[i] = Handle{ID: p.ID, Address: p.Address.Address, Name: p.Name, Messages: p.Messages}
	// Prefer a name that the person has sent under. A handle that has only received mail has the name that others typed.
	if p.Name != "" && (person.Name == "" || person.Sent == 0 && p.Sent > 0) {
		person.Name = p.Name
	}
	person.Messages += p.Messages
	person.Sent += p.Sent
}

// unseenHandle describes a linked handle that has no message. For an address it omits the name
// stored in the link, because the message that gave that name may have been forgotten.
func unseenHandle(id model.ID, e End) Handle {
	if model.IsBareName(e.Handle) {
		return Handle{ID: id, Name: e.Name}
	}
	return Handle{ID: id, Address: e.Handle}
}

// Find returns the one person who has query as a handle's id or address. If there is none, it
// returns everyone who has all of the query's words in one handle's name and address.
func (l *List) Find(query string) (found []*Person) {
	for _, p := range l.People {
		if slices.ContainsFunc(p.Handles, func(h Handle) bool { return h.is(query) }) {
			return []*Person{p}
		}
		if slices.ContainsFunc(p.Handles, func(h Handle) bool { return h.hasWordsOf(query) }) {
			found = append(found, p)
		}
	}
	return found
}

// One returns the person that [List.Find] finds, and the handle that matches query.
// It is an error if nobody matches, or several people do.
func (l *List) One(query string) (*Person, Handle, error) {
	const fix = "use an address or an id from the list of people"
	found := l.Find(query)
	switch {
	case len(found) == 0 || strings.TrimSpace(query) == "":
		return nil, Handle{}, fmt.Errorf("%q: %w; %s", query, ErrNotFound, fix)
	case len(found) > 1:
		return nil, Handle{}, usererr.Errorf(usererr.Conflict, "%q fits %d people; %s", query, len(found), fix)
	}
	return found[0], found[0].matchingHandles(query)[0], nil
}

// namesakes returns the other people who have one of p's names.
func (l *List) namesakes(p *Person) (others []*Person) {
	var names [][]string
	for _, h := range p.Handles {
		if name := sortedWords(h.Name); len(name) > 0 {
			names = append(names, name)
		}
	}
	hasSameName := func(h Handle) bool {
		theirs := sortedWords(h.Name)
		return slices.ContainsFunc(names, func(name []string) bool { return slices.Equal(name, theirs) })
	}
	for _, other := range l.People {
		if other.ID != p.ID && slices.ContainsFunc(other.Handles, hasSameName) {
			others = append(others, other)
		}
	}
	return others
}

// handlesOf returns all of a person's handles, in the form of [model.Details.Handle].
func (l *List) handlesOf(ctx context.Context, p *Person) ([]string, error) {
	handle, err := l.handleString(ctx, p.Handles[0])
	if err != nil {
		return nil, err
	}
	return l.directory.Handles(handle), nil
}

// handleString returns h in the form of [model.Details.Handle]. For a bare name that form
// includes the chat, which h does not have, so it is looked up in the links or the messages.
func (l *List) handleString(ctx context.Context, h Handle) (string, error) {
	if h.Address != "" {
		return h.Address, nil
	}
	ns := model.NamespaceOf(l.view.Name())
	for handle := range l.directory.byHandle {
		if ns.Person(handle) == h.ID {
			return handle, nil
		}
	}
	for page, err := range store.Pages(ctx, l.view, store.Page{Filter: nameFilter(h.Name), Limit: recentMessages}) {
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
