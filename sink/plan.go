package sink

import (
	"context"
	"slices"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/edits"
	"github.com/skein/skein/internal/domain/export"
	"github.com/skein/skein/internal/domain/people"
	"github.com/skein/skein/internal/store"
)

// A commit is a batch made ready for its transaction. A store may run a plan again,
// so planning works on a copy, which [commit.withChatIDs] makes.
type commit struct {
	*connectors.Batch
	store     *store.Handle
	ns        model.Namespace
	source    string
	streamKey string
	// The transaction moves the stream's cursor from cursorBefore to cursorAfter.
	cursorBefore, cursorAfter string
	now                       time.Time

	// update is what the batch says of messages.
	update edits.SourceUpdate
	// origins leads from each copy to the message that its connector gave.
	origins map[*model.Message]*connectors.Message
	// imported holds the batch's lines of an export that are no messages. policyPlace is where its policy stood.
	imported    export.Records
	policyPlace string
	rejects     []model.Reject
	// expired counts the copies that are older than the collection keeps.
	expired int
}

func (c *commit) reject(place, cause string) {
	c.rejects = append(c.rejects, model.Reject{Source: c.source, Place: clean(place), Cause: clean(cause), Time: c.now})
}

// An outcome is what a plan has to tell the connector and the user.
type outcome struct {
	Summary
	// unknown holds indexes into the batch's Changed.
	unknown []int
}

// plan decides what the batch changes.
func (c *commit) plan(ctx context.Context, r store.Reader, changes *model.Changeset) (outcome, error) {
	if err := c.planCursor(ctx, r, changes); err != nil {
		return outcome{}, err
	}
	tookPolicy, err := c.planPolicy(ctx, r, changes)
	if err != nil {
		return outcome{}, err
	}
	if err := c.planAccount(ctx, r, changes); err != nil {
		return outcome{}, err
	}
	if err := c.planRejects(ctx, r, changes); err != nil {
		return outcome{}, err
	}
	out, err := c.planMessages(ctx, r, changes)
	if err != nil {
		return outcome{}, err
	}
	out.Rejected = len(c.rejects)
	out.LeftOut = c.LeftOut
	if tookPolicy {
		out.Policies = 1
	}
	return out, nil
}

// planMessages merges the batch's copies into the stored messages, and applies its changes and deletions.
func (c *commit) planMessages(ctx context.Context, r store.Reader, changes *model.Changeset) (out outcome, _ error) {
	forgotten, err := c.openTombstones(ctx, r)
	if err != nil {
		return out, err
	}
	// Holding a stored message moves its text to a record, and redacting it edits the text.
	mayHold := len(c.Excluded) > 0 || slices.ContainsFunc(c.update.Copies, func(m edits.Copy) bool { return m.Hold != nil })
	needsBodies := mayHold || !forgotten.Empty()
	set := edits.New(r, c.ns, needsBodies)
	if err := set.LoadFor(ctx, &c.update); err != nil {
		return out, err
	}
	copies, err := c.withoutForgotten(ctx, forgotten, set)
	if err != nil {
		return out, err
	}
	links := slices.Clone(c.imported.Links)
	for _, m := range copies {
		set.AddCopy(m)
		if m.Hold == nil {
			links = append(links, people.ProfileLinks(m.From)...)
		}
	}
	if err := redact(ctx, forgotten, set, copies); err != nil {
		return out, err
	}
	out.unknown = set.Revise(&c.update)
	c.planExclusions(set)
	if err := c.planDeletions(ctx, r, set, changes); err != nil {
		return out, err
	}
	counts, err := set.Plan(ctx, c.source, c.Live, changes)
	if err != nil {
		return out, err
	}
	if err := people.PlanLinks(ctx, r, c.ns, links, changes); err != nil {
		return out, err
	}
	if err := c.imported.PlanVerdicts(ctx, r, changes); err != nil {
		return out, err
	}
	if err := c.planTombstones(ctx, r, forgotten, changes); err != nil {
		return out, err
	}
	out.Summary = Summary{
		New: counts.New, Updated: counts.Updated, Held: counts.Held,
		Unchanged: len(copies) - counts.Copied + c.Skipped,
		Forgotten: len(c.update.Copies) - len(copies) + c.expired,
	}
	return out, nil
}
