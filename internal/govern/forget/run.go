package forget

import (
	"context"
	"fmt"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/tombstone"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
)

// Run carries the plan out, unless its effect has grown since it was made: then the error is
// [ErrGrown]. Once its first transaction is committed, [Resume] completes whatever an error or
// a crash leaves.
func (p *Plan) Run(ctx context.Context) (Report, error) {
	p.Scrubs = p.Scrubs && p.Predicted != (Effect{})
	// Retention must go on when the disk is full. Its scrub then waits for room.
	if p.Scrubs && p.Action != forgetExpired {
		if err := p.handle.CheckScrubRoom(ctx); err != nil {
			return p.Report, err
		}
	}
	err := p.underLease(ctx, p.handle, func() error {
		if err := p.collection.Update(ctx, p.begin); err != nil {
			return err
		}
		if err := p.finish(ctx, p.handle, p.collection); err != nil {
			return fmt.Errorf("%w; the next command on this collection finishes the %s", err, p.Action)
		}
		return nil
	})
	report := p.Preview()
	report.Changes = nil // A script's log is no place for the forgotten words.
	return report, err
}

// RunAll runs some plans in turn, and returns the reports of those that were done before any error.
func RunAll(ctx context.Context, plans []*Plan) (reports []Report, _ error) {
	for _, p := range plans {
		report, err := p.Run(ctx)
		if err != nil && len(reports) > 0 {
			return reports, fmt.Errorf("done in the collections before %q, but there: %w", p.Collection, err)
		}
		if err != nil {
			return nil, err
		}
		reports = append(reports, report)
	}
	return reports, nil
}

// begin plans the first transaction.
func (p *Plan) begin(ctx context.Context, r store.Reader) (*model.Changeset, error) {
	if err := p.checkNewMessages(ctx, r); err != nil {
		return nil, err
	}
	erased, err := p.planErasure(ctx, r)
	if err != nil {
		return nil, err
	}
	if !erased.memories.within(p.memories) {
		return nil, ErrGrown
	}
	changes := erased.changes
	if err := p.tombstones.Save(ctx, r, changes); err != nil {
		return nil, err
	}
	if err := tombstone.SaveFormat1(ctx, r, changes, p.format1); err != nil {
		return nil, err
	}
	changes.Records = append(changes.Records,
		model.JSONRecord(model.JobRecord, jobPrefix+p.ID, p.job),
		model.JSONRecord(model.JobRecord, progressPrefix+p.ID, erased.effect))
	return changes, audit.Append(ctx, r, changes, p.entryAt(audit.Begun))
}

// checkNewMessages returns [ErrGrown] if the plan would take or change a message that has been
// written since its preview. After the first transaction, the sink applies the tombstones itself.
func (p *Plan) checkNewMessages(ctx context.Context, r store.Reader) error {
	if p.tombstones.Empty() || p.Action == forgetExpired {
		return nil
	}
	head, err := audit.ReadHead(ctx, r)
	if err != nil {
		return err
	}
	var families []model.ID
	for e, err := range audit.Between(ctx, r, p.seq, head.Seq) {
		if err != nil {
			return err
		}
		families = append(families, audit.ParseIDs(e.IDs)...)
	}
	for batch := range slices.Chunk(model.Distinct(families), batchMessages) {
		set, changed, err := p.edit(ctx, r, p.tombstones, batch)
		if err != nil {
			return err
		}
		for _, d := range set.All() {
			if !d.Dropped() && p.takes != nil && p.takes(&d.Message) {
				return ErrGrown
			}
		}
		if !changed.within(p.messages) {
			return ErrGrown
		}
		p.noteMentions(ctx, set.All())
	}
	return nil
}
