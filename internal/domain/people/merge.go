package people

import (
	"context"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
)

// MergeHandles makes the named handles one person.
func MergeHandles(ctx context.Context, c store.Collection, by audit.Actor, names []string) error {
	return relink(ctx, c, audit.Entry{Actor: by, Action: "merge people"}, names, func(_ *Directory, ends []End) (links []Link, _ error) {
		for _, e := range ends[1:] {
			if e.Handle != ends[0].Handle {
				links = append(links, Link{[2]End{ends[0], e}, Merge})
			}
		}
		if len(links) == 0 {
			return nil, usererr.New(usererr.Conflict, "that is one handle; name two to merge")
		}
		return links, nil
	})
}

// SplitHandles takes one named handle from its person, or undoes the links between several.
func SplitHandles(ctx context.Context, c store.Collection, by audit.Actor, names []string) error {
	return relink(ctx, c, audit.Entry{Actor: by, Action: "split people"}, names, func(d *Directory, ends []End) (links []Link, _ error) {
		named := func(e End) bool { return slices.ContainsFunc(ends, func(n End) bool { return n.Handle == e.Handle }) }
		kept := map[string]*Link{}
		for _, l := range d.links {
			if a, b := named(l.Ends[0]), named(l.Ends[1]); l.Basis != Split && (a && b || len(ends) == 1 && (a || b)) {
				links = append(links, Link{l.Ends, Split})
			} else {
				kept[l.key()] = &l
			}
		}
		after := newDirectory(kept)
		for _, e := range ends {
			if slices.ContainsFunc(after.ends(e), func(other End) bool { return other.Handle != e.Handle && named(other) }) {
				return nil, usererr.New(usererr.Conflict, "another handle joins these; name only the one that does not belong")
			}
		}
		if len(links) == 0 {
			return nil, usererr.New(usererr.Conflict, "no link is to be undone; name one handle of a person who has several")
		}
		return links, nil
	})
}

func relink(ctx context.Context, c store.Collection, entry audit.Entry, names []string, decide func(*Directory, []End) ([]Link, error)) error {
	census, err := LoadList(ctx, c)
	if err != nil {
		return err
	}
	ends := make([]End, len(names))
	for i, name := range names {
		person, h, err := census.One(name)
		if err != nil {
			return err
		}
		if n := len(person.fitting(name)); n > 1 {
			return usererr.Errorf(usererr.Conflict, "%q fits %d handles; use an address or an id from the list of people", name, n)
		}
		if ends[i].Handle, err = census.spell(ctx, h); err != nil {
			return err
		}
		ends[i].Name = h.Name
		entry.IDs = append(entry.IDs, h.ID.String())
	}
	links, err := decide(census.directory, ends)
	if err != nil {
		return err
	}
	return c.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		changes := &model.Changeset{}
		if err := PlanLinks(ctx, r, model.NamespaceOf(c.Name()), links, changes); err != nil || changes.Empty() {
			return nil, err
		}
		return changes, audit.Append(ctx, r, changes, entry)
	})
}
