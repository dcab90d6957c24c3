package people

import (
	"context"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
)

// MergeHandles makes the named handles one person. Each name is a query for [List.One].
func MergeHandles(ctx context.Context, c store.Collection, by audit.Actor, names []string) error {
	return relink(ctx, c, audit.Entry{Actor: by, Action: "merge people"}, names, mergeLinks)
}

// SplitHandles separates one named handle from its person. Given several names, it undoes the links between them.
func SplitHandles(ctx context.Context, c store.Collection, by audit.Actor, names []string) error {
	return relink(ctx, c, audit.Entry{Actor: by, Action: "split people"}, names, splitLinks)
}

// A linkRule returns the links to write for the handles that a user has named.
type linkRule func(d *Directory, named []End) ([]Link, error)

// mergeLinks links the first handle to each of the others.
func mergeLinks(_ *Directory, named []End) ([]Link, error) {
	var links []Link
	for _, e := range named {
		if e.Handle != named[0].Handle {
			links = append(links, Link{Ends: [2]End{named[0], e}, Basis: Merge})
		}
	}
	if len(links) == 0 {
		return nil, usererr.New(usererr.Conflict, "that is one handle; name two to merge")
	}
	return links, nil
}

// splitLinks turns into splits all links of a single named handle, or the links between several.
func splitLinks(d *Directory, named []End) ([]Link, error) {
	isNamed := func(e End) bool {
		return slices.ContainsFunc(named, func(n End) bool { return n.Handle == e.Handle })
	}
	isUndone := func(l Link) bool {
		if len(named) == 1 {
			return isNamed(l.Ends[0]) || isNamed(l.Ends[1])
		}
		return isNamed(l.Ends[0]) && isNamed(l.Ends[1])
	}
	var splits []Link
	kept := map[string]*Link{}
	for _, l := range d.links {
		if l.Basis != Split && isUndone(l) {
			splits = append(splits, Link{Ends: l.Ends, Basis: Split})
		} else {
			kept[l.key()] = &l
		}
	}
	after := newDirectory(kept)
	for _, e := range named {
		stillJoined := slices.ContainsFunc(after.ends(e), func(other End) bool { return other.Handle != e.Handle && isNamed(other) })
		if stillJoined {
			return nil, usererr.New(usererr.Conflict,
				"another handle joins these, so they would stay one person; name only the handle that is someone else's")
		}
	}
	if len(splits) == 0 {
		return nil, usererr.New(usererr.Conflict, "there is no link to undo; name one handle of a person who has several")
	}
	return splits, nil
}

// relink resolves the names to handles, and commits the links that rule returns for them with an audit entry.
func relink(ctx context.Context, c store.Collection, entry audit.Entry, names []string, rule linkRule) error {
	list, err := LoadList(ctx, c)
	if err != nil {
		return err
	}
	ns := model.NamespaceOf(c.Name())
	named := make([]End, len(names))
	for i, name := range names {
		named[i], err = list.oneHandle(ctx, name)
		if err != nil {
			return err
		}
		entry.IDs = append(entry.IDs, ns.Person(named[i].Handle).String())
	}
	links, err := rule(list.directory, named)
	if err != nil {
		return err
	}
	return c.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		changes := &model.Changeset{}
		if err := PlanLinks(ctx, r, ns, links, changes); err != nil || changes.Empty() {
			return nil, err
		}
		return changes, audit.Append(ctx, r, changes, entry)
	})
}

// oneHandle returns the only handle that matches query.
func (l *List) oneHandle(ctx context.Context, query string) (End, error) {
	person, h, err := l.One(query)
	if err != nil {
		return End{}, err
	}
	if n := len(person.matchingHandles(query)); n > 1 {
		return End{}, usererr.Errorf(usererr.Conflict, "%q fits %d handles; use an address or an id from the list of people", query, n)
	}
	handle, err := l.handleString(ctx, h)
	if err != nil {
		return End{}, err
	}
	return End{Handle: handle, Name: h.Name}, nil
}
