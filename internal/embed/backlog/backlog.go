// Package backlog gives vectors to the chunks that have none, of messages and memories alike.
// The backlog is in the store, so the work survives any interruption, and it holds no lock while
// the model runs.
package backlog

import (
	"context"
	"errors"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/lease"
	"github.com/skein/skein/internal/text/index"
)

// A Worker embeds with one model, from one goroutine.
type Worker struct {
	Model embedder.Embedder
	// Member, if set, reserves each step's chunks, so that processes share a backlog.
	Member *lease.Member
	// OnRefused, if set, is told how many chunks of a step the model's server refused.
	// Those leave the backlog too, and their messages and memories are listed as rejects.
	OnRefused func(chunks int)
}

// Step embeds up to most chunks from the front of the backlog, and returns their
// number, which is 0 only if other processes have all that are left.
func (w Worker) Step(ctx context.Context, c store.Collection, most int) (n int, _ error) {
	state, err := c.State(ctx)
	if err != nil || state.Pending == 0 {
		return 0, err
	}
	if err := CheckModel(state.Embedding, w.Model.Model()); err != nil {
		return 0, err
	}
	// If the messages were edited meanwhile, a round embeds nothing. Their old chunks are gone from the next.
	for range 3 {
		pending, err := w.take(ctx, c, most)
		if err != nil || len(pending) == 0 {
			return 0, err
		}
		n, err = w.embed(ctx, c, pending)
		// While more is left, the next reservation replaces this one.
		if w.Member != nil && (n < most || n >= state.Pending || err != nil) {
			_ = w.Member.Unreserve(ctx) // If this fails, the reservation still ends with the next one, or with the process.
		}
		if n > 0 || err != nil {
			return n, err
		}
	}
	return 0, errors.New("the backlog holds chunks that their messages do not have; run `skein check`")
}

// take returns the first chunks that nobody else has. A worker keeps its reservation until its
// vectors are committed, so a chunk that is on the backlog and not reserved is free.
func (w Worker) take(ctx context.Context, c store.Collection, most int) (pending []store.Pending, err error) {
	if w.Member == nil {
		return c.Backlog(ctx, most)
	}
	queue := model.Digest(c.Name(), w.Model.Model())
	err = w.Member.Reserve(ctx, queue, func(ctx context.Context, taken map[model.ID]bool) (chunks []model.ID, err error) {
		pending, err = c.Backlog(ctx, len(taken)+most)
		if err != nil {
			return nil, err
		}
		pending = slices.DeleteFunc(pending, func(p store.Pending) bool { return taken[p.Chunk] })
		pending = pending[:min(len(pending), most)]
		for _, p := range pending {
			chunks = append(chunks, p.Chunk)
		}
		return chunks, nil
	})
	return pending, err
}

func (w Worker) embed(ctx context.Context, c store.Collection, pending []store.Pending) (int, error) {
	chunks, texts, err := textsOf(ctx, c, pending)
	if err != nil || len(texts) == 0 {
		return 0, err
	}
	values, err := w.Model.Embed(ctx, texts)
	refusal, someRefused := errors.AsType[*embedder.RefusedError](err)
	if err != nil && !someRefused {
		return 0, err
	}
	var refused map[int]string
	dimensions := len(values[0])
	if someRefused {
		refused = refusal.Causes
		dimensions = refusal.Dimensions
	}
	// A refused chunk gets an empty vector.
	vectors := make([]model.Vector, len(chunks))
	for i, chunk := range chunks {
		vectors[i] = model.Vector{Chunk: chunk.Chunk, Values: values[i]}
	}
	err = c.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		state, err := r.State(ctx)
		if err != nil {
			return nil, err
		}
		if err := CheckModel(state.Embedding, w.Model.Model()); err != nil {
			return nil, err
		}
		changes := &model.Changeset{Vectors: vectors, Records: refusalRecords(chunks, refused)}
		if state.Embedding.Model == "" {
			changes.Embedding = &model.Embedding{Model: w.Model.Model(), Dimensions: dimensions}
		}
		return changes, nil
	})
	if err == nil && len(refused) > 0 && w.OnRefused != nil {
		w.OnRefused(len(refused))
	}
	return len(vectors), err
}

// textsOf returns the text to embed for each chunk, but for those whose message has been
// edited since the backlog was read.
func textsOf(ctx context.Context, r store.View, pending []store.Pending) (chunks []store.Pending, texts []string, err error) {
	selection := store.Selection{Bodies: true}
	for _, p := range pending {
		if p.Memory != model.None {
			chunks = append(chunks, p)
			texts = append(texts, p.Text)
			continue
		}
		selection.IDs = append(selection.IDs, p.Message)
		selection.Attached = selection.Attached || p.File != ""
	}
	messages, err := r.Messages(ctx, selection)
	if err != nil {
		return nil, nil, err
	}
	byID := model.ByID(messages)
	ns := model.NamespaceOf(r.Name())
	for _, p := range pending {
		m := byID[p.Message]
		if m == nil {
			continue
		}
		if text, id := index.ChunkText(ns, m, p.File, p.Span); id == p.Chunk {
			chunks = append(chunks, p)
			texts = append(texts, text)
		}
	}
	return chunks, texts, nil
}
