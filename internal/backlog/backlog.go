// Package backlog gives vectors to the chunks that have none. The backlog is in
// the store, so the work survives any interruption, and it holds no lock while
// the model runs.
package backlog

import (
	"context"
	"errors"
	"fmt"

	"github.com/skein/skein/internal/embedder"
	"github.com/skein/skein/internal/index"
	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/store"
)

// batchChunks is a few seconds of work: the most that an interruption wastes.
const batchChunks = 128

// CheckModel returns an error unless the named model made the collection's
// vectors. Vectors of two models cannot be compared, even at the same length.
func CheckModel(have model.Embedding, name string) error {
	if have.Model == "" || have.Model == name {
		return nil
	}
	return fmt.Errorf("the collection's vectors are from the model %s, not %s; go back to that model, or run `skein embed --reset` to embed everything with this one",
		have.Model, name)
}

// Drain embeds until the backlog is empty and returns the number of chunks that
// it embedded. It calls progress with that number after each commit.
func Drain(ctx context.Context, c store.Collection, e embedder.Embedder, progress func(done int)) (done int, err error) {
	for {
		n, err := Step(ctx, c, e, batchChunks)
		if err != nil || n == 0 {
			return done, err
		}
		done += n
		progress(done)
	}
}

// Step embeds up to most chunks from the front of the backlog, and returns their
// number, which is 0 only if the backlog is empty.
func Step(ctx context.Context, c store.Collection, e embedder.Embedder, most int) (int, error) {
	// An edit can void one round, but its chunks are gone from the next.
	for range 3 {
		pending, err := c.Backlog(ctx, most)
		if err != nil || len(pending) == 0 {
			return 0, err
		}
		if n, err := embed(ctx, c, e, pending); n > 0 || err != nil {
			return n, err
		}
	}
	return 0, errors.New("the backlog holds chunks that their messages do not have; run `skein check`")
}

// Reset gives the collection e's model, and returns all chunks to the backlog. It
// tries the model first, so that a wrong name or address costs no vectors.
func Reset(ctx context.Context, c store.Collection, e embedder.Embedder) error {
	trial, err := e.Embed(ctx, []string{"skein"})
	if err != nil {
		return err
	}
	return c.Update(ctx, func(context.Context, store.Reader) (*model.Changeset, error) {
		return &model.Changeset{Embedding: &model.Embedding{Model: e.Model(), Dimensions: len(trial[0])}}, nil
	})
}

func embed(ctx context.Context, c store.Collection, e embedder.Embedder, pending []store.Pending) (int, error) {
	chunks, texts, err := textsOf(ctx, c, pending)
	if err != nil || len(texts) == 0 {
		return 0, err
	}
	values, err := e.Embed(ctx, texts)
	if err != nil {
		return 0, err
	}
	vectors := make([]model.Vector, len(chunks))
	for i, chunk := range chunks {
		vectors[i] = model.Vector{Chunk: chunk, Values: values[i]}
	}
	return len(vectors), c.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		state, err := r.State(ctx)
		if err != nil {
			return nil, err
		}
		changes := &model.Changeset{Vectors: vectors}
		if state.Embedding.Model == "" {
			changes.Embedding = &model.Embedding{Model: e.Model(), Dimensions: len(values[0])}
		}
		return changes, CheckModel(state.Embedding, e.Model())
	})
}

// textsOf returns the text to embed for each chunk whose message has not been
// edited since the backlog was read.
func textsOf(ctx context.Context, r store.View, pending []store.Pending) (chunks []model.ID, texts []string, err error) {
	selection := store.Selection{Bodies: true}
	for _, p := range pending {
		selection.IDs, selection.Attached = append(selection.IDs, p.Message), selection.Attached || p.File != ""
	}
	messages, err := r.Messages(ctx, selection)
	if err != nil {
		return nil, nil, err
	}
	byID, ns := model.ByID(messages), model.NamespaceOf(r.Name())
	for _, p := range pending {
		m := byID[p.Message]
		if m == nil {
			continue
		}
		if text, id := index.ChunkText(ns, m, p.File, p.Span); id == p.Chunk {
			chunks, texts = append(chunks, p.Chunk), append(texts, text)
		}
	}
	return chunks, texts, nil
}
