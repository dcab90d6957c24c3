package sink

import (
	"context"
	"slices"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/drafts"
	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/pace"
	"github.com/skein/skein/internal/people"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/tombstone"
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
	tombstones   *tombstone.Mirror

	news     drafts.News
	restored view.Others
	rejects  []model.Reject
	// expired counts the copies that are older than the collection keeps.
	expired int
}

// An outcome is what a plan has to tell the connector and the user.
type outcome struct {
	Summary
	// unknown holds indexes into the batch's Changed.
	unknown []int
}

// plan decides what the batch changes.
func (c *commit) plan(ctx context.Context, r store.Reader, changes *model.Changeset) (out outcome, _ error) {
	if err := c.planCursor(ctx, r, changes); err != nil {
		return out, err
	}
	if err := c.planRejects(ctx, r, changes); err != nil {
		return out, err
	}
	set := drafts.New(r, c.ns, slices.ContainsFunc(c.news.Copies, func(m drafts.Copy) bool { return m.Hold != nil }))
	if err := set.LoadFor(ctx, &c.news); err != nil {
		return out, err
	}
	copies, err := c.withoutForgotten(ctx, r, set)
	if err != nil {
		return out, err
	}
	links := slices.Clone(c.restored.Links)
	for _, m := range copies {
		if set.Admit(m); m.Hold == nil {
			links = append(links, people.ProfileLinks(m.From)...)
		}
	}
	out.unknown = set.Revise(&c.news)
	if err := c.planDeletions(ctx, r, set, changes); err != nil {
		return out, err
	}
	tally, err := set.Plan(ctx, c.source, c.Live, changes)
	if err != nil {
		return out, err
	}
	out.Summary = Summary{
		New: tally.New, Updated: tally.Updated, Unchanged: len(copies) - tally.Copied + c.Skipped, Rejected: len(c.rejects),
		Held: tally.Held, Forgotten: len(c.news.Copies) - len(copies) + c.expired,
	}
	if err := people.PlanLinks(ctx, r, c.ns, links, changes); err != nil {
		return out, err
	}
	return out, tombstone.Plan(ctx, r, changes, c.restored.Tombstones...)
}

// withoutForgotten returns the copies that no tombstone keeps out, with the forgotten
// words taken from them. It runs under the write lock, so that none slips past a forgetting.
func (c *commit) withoutForgotten(ctx context.Context, r store.Reader, set *drafts.Set) ([]drafts.Copy, error) {
	if len(c.news.Copies) == 0 {
		return nil, nil
	}
	forgotten, err := c.tombstones.Load(ctx, r)
	if err != nil || forgotten.Empty() {
		return c.news.Copies, err
	}
	copies := slices.DeleteFunc(slices.Clone(c.news.Copies), func(m drafts.Copy) bool { return !set.Knows(m) && forgotten.Buries(m.Message) })
	pace.Each(ctx, len(copies), func(i int) {
		copies[i].Message = new(*copies[i].Message)
		forgotten.Redact(copies[i].Message)
	})
	return copies, nil
}
