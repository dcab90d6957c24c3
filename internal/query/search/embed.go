package search

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/embed/backlog"
	"github.com/skein/skein/internal/embed/embedder"
)

// questionVectors keeps those of one request, so that several collections do not each ask a model the same.
type questionVectors struct{ byModelAndText sync.Map }

func (q *questionVectors) of(ctx context.Context, e embedder.Embedder, text string) ([]float32, error) {
	key := [2]string{e.Model(), text}
	if vector, isKnown := q.byModelAndText.Load(key); isKnown {
		return vector.([]float32), nil
	}
	vector, err := e.EmbedQuestion(ctx, text)
	if err != nil {
		return nil, err
	}
	q.byModelAndText.Store(key, vector)
	return vector, nil
}

func (r *run) comparesMeaning() bool { return r.Mode != Keyword && r.state.Embedding.Model != "" }

// embedQuestion sets r's vector if the search compares meaning, or else its modelFault if it can go on by words.
func (r *run) embedQuestion(ctx context.Context) error {
	if !r.comparesMeaning() {
		return nil
	}
	err := r.embed(ctx)
	// Vectors of another model are a mistake in the settings, which the user must hear of.
	_, mismatch := errors.AsType[*backlog.MismatchError](err)
	if err != nil && r.Mode != Semantic && !mismatch && ctx.Err() == nil {
		r.modelFault = err
		return nil
	}
	return err
}

// embed sets r's vector, and checks that it can be compared with the collection's vectors.
func (r *run) embed(ctx context.Context) error {
	if r.Mode == Semantic {
		ctx = embedder.Required(ctx)
	}
	e, err := r.embedder(ctx)
	if err != nil {
		return fmt.Errorf("%w (a keyword search needs no model)", err)
	}
	if err := backlog.CheckModel(r.state.Embedding, e.Model()); err != nil {
		return err
	}
	vector, err := r.vectors.of(ctx, e, r.asked.meant)
	if err != nil {
		return err
	}
	if r.OnEmbedded != nil && r.asked.meant == r.asked.text {
		r.OnEmbedded(vector)
		r.OnEmbedded = nil
	}
	if err := (model.Vector{Values: vector}).Check(r.state.Embedding); err != nil {
		return err
	}
	r.vector = vector
	return nil
}

// awaitsNewVectors reports whether a hybrid search must ignore the stored vectors, because
// they are another model's and this process is going to replace them.
func (r *run) awaitsNewVectors(ctx context.Context) bool {
	if !r.ModelWillTakeOver || r.Mode != Hybrid || r.state.Embedding.Model == "" {
		return false
	}
	e, err := r.embedder(ctx)
	// If the model does not open, the search itself reports that.
	return err == nil && e.Model() != r.state.Embedding.Model
}
