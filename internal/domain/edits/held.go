package edits

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"

	"github.com/google/uuid"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// A held message is no node. It waits in its family's record, where no search, thread
// or count can meet it, and its sightings go on being kept.

// HeldUnder returns the held messages of the given families.
func HeldUnder(ctx context.Context, r store.Reader, families []model.ID) (held []*model.Message, _ error) {
	found, err := store.GetAll[[]*model.Message](ctx, r, model.HeldRecord, uuid.UUIDs(families).Strings()...)
	for _, family := range found {
		held = append(held, *family...)
	}
	return held, err
}

// Held yields all held messages, with their text. It stops at the first error.
func Held(ctx context.Context, r store.Reader) iter.Seq2[*model.Message, error] {
	return heldAs[model.Message](ctx, r)
}

// CountHeld returns the number of held messages.
func CountHeld(ctx context.Context, r store.Reader) (n int, _ error) {
	for _, err := range heldAs[struct{}](ctx, r) {
		if err != nil {
			return 0, err
		}
		n++
	}
	return n, nil
}

func heldAs[T any](ctx context.Context, r store.Reader) iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		for record, err := range store.EachRecord(ctx, r, model.HeldRecord, "") {
			var family []*T
			if err == nil {
				err = json.Unmarshal(record.Value, &family)
			}
			if err != nil {
				yield(nil, fmt.Errorf("read the held messages: %w", err))
				return
			}
			for _, m := range family {
				if !yield(m, nil) {
					return
				}
			}
		}
	}
}

// heldRecords returns the records of the families whose held messages have changed.
func (s *Set) heldRecords() (records []model.Record) {
	for first, family := range s.families {
		if !slices.ContainsFunc(family, func(d *Staged) bool { return (d.wasHeld() || d.held()) && d.changed() }) {
			continue
		}
		var held []model.Message
		for _, d := range family {
			if m := d.Message; d.held() {
				m.Placement = model.Placement{}
				held = append(held, m)
			}
		}
		if len(held) == 0 {
			records = append(records, model.Record{Kind: model.HeldRecord, Key: first.String()})
		} else {
			records = append(records, model.JSONRecord(model.HeldRecord, first.String(), held))
		}
	}
	return records
}
