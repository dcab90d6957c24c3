package sink

import (
	"context"
	"slices"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/edits"
	"github.com/skein/skein/internal/domain/export"
	"github.com/skein/skein/internal/domain/people"
	"github.com/skein/skein/internal/store"
)

// A commit is a batch made ready for its transaction. Planning leaves it as it
// is, since a store may run the plan again.
type commit struct {
	*connectors.Batch
	ns           model.Namespace
	source       string
	streamKey    string
	cursorBefore string
	store        *store.Handle

	news     edits.SourceUpdate
	restored export.Others
	rejects  []model.Reject
	// expired counts the copies that are older than the collection keeps.
	expired int
	// origins leads from each copy to the message that its connector gave.
	origins map[*model.Message]*connectors.Message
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
	forgotten, err := c.openTombstones(ctx, r)
	if err != nil {
		return out, err
	}
	mayHold := len(c.Excluded) > 0 || slices.ContainsFunc(c.news.Copies, func(m edits.Copy) bool { return m.Hold != nil })
	set := edits.New(r, c.ns, mayHold || !forgotten.Empty())
	if err := set.LoadFor(ctx, &c.news); err != nil {
		return out, err
	}
	copies, err := c.withoutForgotten(ctx, forgotten, set)
	if err != nil {
		return out, err
	}
	links := slices.Clone(c.restored.Links)
	for _, m := range copies {
		set.AddCopy(m)
		if m.Hold == nil {
			links = append(links, people.ProfileLinks(m.From)...)
		}
	}
	if err := redact(ctx, forgotten, set, copies); err != nil {
		return out, err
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
	return out, c.planTombstones(ctx, r, forgotten, changes)
}
