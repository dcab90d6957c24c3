package backlog

import (
	"context"
	"fmt"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/store"
)

// A MismatchError says that another model made a collection's vectors.
type MismatchError struct{ have, want string }

func (e *MismatchError) Error() string {
	return fmt.Sprintf("the collection's vectors are from the model %s, not %s; "+
		"go back to that model, or run `skein embed --reset` to embed everything with this one",
		e.have, e.want)
}

// CheckModel returns a [MismatchError] unless the named model made the collection's
// vectors. Vectors of two models cannot be compared, even at the same length.
func CheckModel(have model.Embedding, name string) error {
	if have.Model == "" || have.Model == name {
		return nil
	}
	return &MismatchError{have.Model, name}
}

// Reset gives the collection e's model, and returns all chunks to the backlog. It
// tries the model first, so that a wrong name or address costs no vectors.
func Reset(ctx context.Context, c store.Collection, e embedder.Embedder) error {
	return reset(ctx, c, e, func(string) bool { return true })
}

// Replace is [Reset] if the collection still has the former model, and otherwise does nothing.
func Replace(ctx context.Context, c store.Collection, e embedder.Embedder, former string) error {
	return reset(ctx, c, e, func(have string) bool { return have == former })
}

func reset(ctx context.Context, c store.Collection, e embedder.Embedder, replaces func(model string) bool) error {
	trial, err := e.Embed(ctx, []string{"skein"})
	if err != nil {
		return err
	}
	return c.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		state, err := r.State(ctx)
		if err != nil || !replaces(state.Embedding.Model) {
			return nil, err
		}
		dropped, err := store.Deletions(ctx, r, model.RejectRecord, refusalPrefix, 0)
		if err != nil {
			return nil, err
		}
		return &model.Changeset{Embedding: &model.Embedding{Model: e.Model(), Dimensions: len(trial[0])}, Records: dropped}, nil
	})
}
