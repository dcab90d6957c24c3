package sink

import (
	"context"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/edits"
	"github.com/skein/skein/internal/domain/tombstone"
	"github.com/skein/skein/internal/store"
)

// The tombstones are read under the write lock, so a copy cannot slip in while its message is being forgotten.

func (c *commit) openTombstones(ctx context.Context, r store.Reader) (*tombstone.Set, error) {
	if len(c.update.Copies) == 0 {
		return tombstone.New(), nil
	}
	return tombstone.Open(ctx, c.store, c.Stream.Collection, r)
}

// withoutForgotten returns the copies that no tombstone keeps out.
func (c *commit) withoutForgotten(ctx context.Context, forgotten *tombstone.Set, set *edits.Set) ([]edits.Copy, error) {
	if forgotten.Empty() {
		return c.update.Copies, nil
	}
	messages := make([]*model.Message, len(c.update.Copies))
	for i, m := range c.update.Copies {
		messages[i] = m.Message
	}
	if err := forgotten.LoadFor(ctx, messages); err != nil {
		return nil, err
	}
	var admitted []edits.Copy
	for _, m := range c.update.Copies {
		refusal := forgotten.KeepsOut(m.Message)
		switch {
		case refusal == tombstone.NotRefused || set.Knows(m):
			admitted = append(admitted, m)
		case refusal == tombstone.ForgottenSender:
			// This mail of a forgotten person was never stored. It gets a tombstone now, so that its replies lose their quotes of it.
			unseen := *m.Message
			unseen.ID = c.ns.Message(m.Kind, m.MessageID)
			forgotten.ForgetUnseen(unseen)
		}
	}
	return admitted, nil
}

// redact takes the forgotten words out of the admitted copies that point at them.
func redact(ctx context.Context, forgotten *tombstone.Set, set *edits.Set, copies []edits.Copy) error {
	if forgotten.Empty() {
		return nil
	}
	if forgotten.HasFormat1() {
		for _, m := range copies {
			set.Unredact(m)
		}
		for _, d := range set.WithNewText() {
			if d.Stored() != nil {
				forgotten.KeepForwardRedacted(d.Stored())
			}
		}
	}
	for _, d := range set.WithNewText() {
		// A newer reader has found a Reply-To, which no earlier forget could list.
		if was := d.Stored(); was != nil && len(was.ReplyTo) == 0 {
			if err := forgotten.DropForgottenReplyTo(ctx, &d.Message); err != nil {
				return err
			}
		}
	}
	_, err := set.Redact(ctx, forgotten, set.WithNewText())
	return err
}

// planTombstones saves those that the batch has added, and those that an export has brought.
func (c *commit) planTombstones(ctx context.Context, r store.Reader, forgotten *tombstone.Set, changes *model.Changeset) error {
	for key, t := range c.imported.Tombstones {
		forgotten.Add(key, t)
	}
	if err := forgotten.Save(ctx, r, changes); err != nil {
		return err
	}
	return tombstone.SaveFormat1(ctx, r, changes, c.imported.Format1Tombstones)
}
