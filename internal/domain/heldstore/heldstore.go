// Package heldstore reads the messages that the gate or an admin keeps out of the graph.
//
// A held message is not a node. It is stored in one record with the other held messages
// that have the same Message-ID (its family), so no search, thread or count has to leave it out.
package heldstore

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"

	"github.com/google/uuid"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// InFamilies returns the held messages of the given families.
func InFamilies(ctx context.Context, r store.Reader, families []model.ID) ([]*model.Message, error) {
	found, err := store.GetAll[[]*model.Message](ctx, r, model.HeldRecord, uuid.UUIDs(families).Strings()...)
	if err != nil {
		return nil, err
	}
	var messages []*model.Message
	for _, family := range found {
		messages = append(messages, *family...)
	}
	return messages, nil
}

// All yields all held messages, with their text. It stops at the first error.
func All(ctx context.Context, r store.Reader) iter.Seq2[*model.Message, error] {
	return decodeAll[model.Message](ctx, r)
}

// Count returns the number of held messages.
func Count(ctx context.Context, r store.Reader) (n int, _ error) {
	for _, err := range decodeAll[struct{}](ctx, r) {
		if err != nil {
			return 0, err
		}
		n++
	}
	return n, nil
}

// decodeAll yields each held message, decoded as a T.
func decodeAll[T any](ctx context.Context, r store.Reader) iter.Seq2[*T, error] {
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
