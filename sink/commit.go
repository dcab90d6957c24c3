package sink

import (
	"context"
	"slices"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/index"
	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/people"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/threading"
	"github.com/skein/skein/internal/view"
)

// A commit is a batch made ready for its transaction. Planning leaves it as it
// is, since a store may run the plan again.
type commit struct {
	*connectors.Batch
	ns           model.Namespace
	source       string
	streamKey    string
	cursorBefore string
	copies       []*model.Message
	restored     view.Others
	rejects      []model.Reject
}

// An outcome is what a plan has to tell the connector and the user.
type outcome struct {
	Summary
	unknown []connectors.Sighting
}

// plan decides what the batch changes.
func (c *commit) plan(ctx context.Context, r store.Reader) (*model.Changeset, outcome, error) {
	changes := &model.Changeset{}
	if err := c.planCursor(ctx, r, changes); err != nil {
		return nil, outcome{}, err
	}
	if err := c.planRejects(ctx, r, changes); err != nil {
		return nil, outcome{}, err
	}
	deleted, err := c.planDeletions(ctx, r, changes)
	if err != nil {
		return nil, outcome{}, err
	}
	d, err := c.loadDrafts(ctx, r)
	if err != nil {
		return nil, outcome{}, err
	}
	for _, incoming := range c.copies {
		if !slices.ContainsFunc(incoming.Sightings, d.withdrawnSince) {
			d.admit(incoming)
		}
	}
	unknown := c.reviseSightings(d)
	d.delete(deleted)

	changed := d.changed()
	kept := slices.DeleteFunc(slices.Clone(changed), (*draft).dropped)
	openings, err := threading.Plan(ctx, r, c.ns, threadEdit(changed), changes)
	if err != nil {
		return nil, outcome{}, err
	}
	if err := people.PlanLinks(ctx, r, c.ns, slices.Concat(people.ProfileLinks(c.copies), c.restored.Links), changes); err != nil {
		return nil, outcome{}, err
	}
	changes.Records = slices.Concat(changes.Records, d.sightingRecords(), c.unsightedRecords(changed))
	changes.Writes = make([]model.Write, len(kept))
	inParallel(ctx, len(kept), func(i int) { changes.Writes[i] = c.write(kept[i], openings[kept[i].Thread] == &kept[i].Message) })
	return changes, outcome{summarize(changed, len(c.copies)), unknown}, nil
}

func threadEdit(changed []*draft) (edit threading.Edit) {
	for _, d := range changed {
		switch {
		case d.dropped():
			edit.Removed = append(edit.Removed, d.stored)
		case d.affectsThreads():
			edit.Relinked = append(edit.Relinked, &d.Message)
		default:
			edit.Rewritten = append(edit.Rewritten, &d.Message)
		}
	}
	return edit
}

func (c *commit) write(d *draft, opening bool) model.Write {
	m := &d.Message
	w := model.Write{Message: m, New: d.stored == nil, Facets: index.Facets(m)}
	if d.rewritten() {
		terms, profile := index.Words(m)
		w.Content = &model.Content{Terms: terms, Profile: profile, Chunks: index.Chunks(m, opening, c.Live), People: index.People(c.ns, m), Files: index.Files(c.ns, m, c.Live)}
	}
	return w
}

// summarize counts each changed message once, and the rest of the copies as unchanged.
func summarize(changed []*draft, copies int) Summary {
	s := Summary{Unchanged: copies}
	for _, d := range changed {
		if d.stored == nil {
			s.New++
		} else {
			s.Updated++
		}
		if d.copied {
			s.Unchanged--
		}
	}
	return s
}
