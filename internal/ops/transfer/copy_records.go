package transfer

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/people"
	"github.com/skein/skein/internal/store"
)

// copyKinds makes all records of some kinds equal to the source's.
func (c *copier) copyKinds(ctx context.Context, kinds ...model.RecordKind) error {
	for _, kind := range kinds {
		for _, r := range []store.Reader{c.to, c.from} {
			err := eachPage(ctx, r, kind, "", func(page []model.Record) error { return c.copyKeys(ctx, kind, keysOf(page)) })
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// copyKeys makes some records equal to the source's, and deletes those that the source lacks.
func (c *copier) copyKeys(ctx context.Context, kind model.RecordKind, keys []string) error {
	q := store.RecordQuery{Kind: kind, Keys: keys}
	theirs, err := valuesOf(ctx, c.from, q)
	if err != nil {
		return err
	}
	ours, err := valuesOf(ctx, c.to, q)
	if err != nil {
		return err
	}
	records := ours.changesTo(theirs, kind)
	if len(records) == 0 {
		return nil
	}
	for _, r := range records {
		var held []struct{}
		if kind == model.HeldRecord && json.Unmarshal(r.Value, &held) == nil {
			c.Messages += len(held)
		}
	}
	return store.Put(ctx, c.to, records...)
}

var allCursors = store.RecordQuery{Kind: model.CursorRecord, Scan: true}

func (c *copier) putCursors(ctx context.Context, theirs values) error {
	return c.to.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		ours, err := valuesOf(ctx, r, allCursors)
		if err != nil {
			return nil, err
		}
		return &model.Changeset{Records: ours.changesTo(theirs, model.CursorRecord)}, nil
	})
}

func (c *copier) copyEarlyKinds(ctx context.Context) error {
	return c.copyKinds(ctx, model.CopyFirst.Kinds()...)
}

// copyLinks erases the links of each handle that has a stale one, and then adds what is missing.
func (c *copier) copyLinks(ctx context.Context) error {
	theirs, err := store.Scan[people.Link](ctx, c.from, model.LinkRecord, "")
	if err != nil {
		return err
	}
	wanted := map[people.Link]bool{}
	for _, l := range theirs {
		wanted[l] = true
	}
	err = c.to.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		ours, err := store.Scan[people.Link](ctx, r, model.LinkRecord, "")
		if err != nil {
			return nil, err
		}
		changes := &model.Changeset{}
		stale := map[string]bool{}
		for _, l := range slices.DeleteFunc(ours, func(l people.Link) bool { return wanted[l] }) {
			stale[l.Ends[0].Handle] = true
		}
		_, err = people.PlanErasure(ctx, r, c.ns, func(handle string) bool { return stale[handle] }, changes)
		return changes, err
	})
	if err != nil {
		return err
	}
	return c.to.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		changes := &model.Changeset{}
		return changes, people.PlanLinks(ctx, r, c.ns, theirs, changes)
	})
}
