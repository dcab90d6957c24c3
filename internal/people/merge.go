package people

import (
	"context"
	"slices"

	"github.com/skein/skein/internal/audit"
	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/store"
)

// Join makes the named handles one person.
func Join(ctx context.Context, c store.Collection, by audit.Actor, names []string) error {
	return relink(ctx, c, audit.Entry{Actor: by, Action: "merge people"}, names, func(_ *Directory, ends []End) (links []Link, _ error) {
		for _, e := range ends[1:] {
			if e.Handle != ends[0].Handle {
				links = append(links, Link{[2]End{ends[0], e}, Merge})
			}
		}
		return links, nil
	})
}

// Part takes one named handle from its person, or undoes the links between several.
func Part(ctx context.Context, c store.Collection, by audit.Actor, names []string) error {
	return relink(ctx, c, audit.Entry{Actor: by, Action: "split people"}, names, func(d *Directory, ends []End) (links []Link, _ error) {
		named := func(e End) bool { return slices.ContainsFunc(ends, func(n End) bool { return n.Handle == e.Handle }) }
		for _, l := range d.links {
			if a, b := named(l.Ends[0]), named(l.Ends[1]); l.Basis != Split && (a && b || len(ends) == 1 && (a || b)) {
				links = append(links, Link{l.Ends, Split})
			}
		}
		if len(links) == 0 {
			return nil, NameError("no link is to be undone; name one handle of a person who has several")
		}
		return links, nil
	})
}

func relink(ctx context.Context, c store.Collection, entry audit.Entry, names []string, decide func(*Directory, []End) ([]Link, error)) error {
	census, err := TakeCensus(ctx, c)
	if err != nil {
		return err
	}
	ends := make([]End, len(names))
	for i, name := range names {
		_, h, err := census.One(name)
		if err != nil {
			return err
		}
		if ends[i].Handle, err = census.spell(ctx, h); err != nil {
			return err
		}
		ends[i].Name, entry.IDs = h.Name, append(entry.IDs, h.ID.String())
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
