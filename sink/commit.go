package sink

import (
	"context"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/index"
	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/threading"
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
	rejects      []model.Reject
}

// plan decides what the batch changes.
func (c *commit) plan(ctx context.Context, r store.Reader) (*model.Changeset, Summary, error) {
	changes := &model.Changeset{}
	if err := c.planCursor(ctx, r, changes); err != nil {
		return nil, Summary{}, err
	}
	if err := c.planRejects(ctx, r, changes); err != nil {
		return nil, Summary{}, err
	}
	d, err := c.loadDrafts(ctx, r)
	if err != nil {
		return nil, Summary{}, err
	}
	for _, incoming := range c.copies {
		d.admit(incoming)
	}
	c.reviseSightings(d)

	changed := d.changed()
	openings, err := c.planThreads(ctx, r, changed, changes)
	if err != nil {
		return nil, Summary{}, err
	}
	changes.Records = append(changes.Records, d.sightingRecords()...)
	changes.Writes = make([]model.Write, len(changed))
	inParallel(len(changed), func(i int) {
		changes.Writes[i] = c.write(changed[i], openings[changed[i].Thread] == &changed[i].Message)
	})
	return changes, summarize(changed, len(c.copies)), nil
}

// planThreads places the changed messages, moves the others that this affects,
// and returns the opening message of each thread that it looked at.
func (c *commit) planThreads(ctx context.Context, r store.Reader, changed []*draft, changes *model.Changeset) (map[model.ID]*model.Message, error) {
	var relinked []*model.Message
	drafts := map[model.ID]*draft{}
	for _, d := range changed {
		drafts[d.ID] = d
		if d.affectsThreads() {
			relinked = append(relinked, &d.Message)
		}
	}
	if len(relinked) == 0 {
		return nil, nil
	}
	neighbours, err := threading.Neighbours(ctx, r, c.ns, relinked)
	if err != nil {
		return nil, err
	}
	before := threading.LayoutOf(c.ns, neighbours)

	all := relinked
	unmoved := map[*model.Message]model.Placement{}
	for _, m := range neighbours {
		if d := drafts[m.ID]; d == nil {
			all, unmoved[m] = append(all, m), m.Placement
		} else if !d.affectsThreads() {
			all = append(all, &d.Message)
		}
	}
	threading.Place(c.ns, all)
	for m, was := range unmoved {
		if m.Placement != was {
			changes.Moves = append(changes.Moves, model.Move{ID: m.ID, Placement: m.Placement})
		}
	}
	after := threading.LayoutOf(c.ns, all)
	threading.Diff(changes, before, after)
	return after.Openings, nil
}

func (c *commit) write(d *draft, opening bool) model.Write {
	m := &d.Message
	w := model.Write{Message: m, New: d.stored == nil, Facets: index.Facets(m)}
	if d.rewritten() {
		terms, profile := index.Words(m)
		w.Content = &model.Content{Terms: terms, Profile: profile, Chunks: index.Chunks(m, opening, c.Live), People: index.People(c.ns, m)}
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
