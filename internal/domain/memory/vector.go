package memory

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/skein/skein/internal/base/int8vec"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/store"
)

// catchUpBatch is how many vectors one transaction writes.
const catchUpBatch = 50

// A vector is kept as signed bytes, with the model that made it.
type vector struct {
	Model string `json:"model"`
	Bytes []byte `json:"bytes"`
}

func newVector(model string, values []float32) vector {
	bytes, _ := int8vec.Quantize(values)
	return vector{model, bytes}
}

// comparable reports whether one model made both.
func (v vector) comparable(w vector) bool {
	return v.Model != "" && v.Model == w.Model && len(v.Bytes) == len(w.Bytes)
}

// cosine is 0 unless the two are comparable.
func (v vector) cosine(w vector) float64 {
	if !v.comparable(w) {
		return 0
	}
	return v.dot(w) / math.Sqrt(v.dot(v)*w.dot(w))
}

func (v vector) dot(w vector) float64 { return float64(int8vec.Dot(v.Bytes, w.Bytes)) }

func (s *Store) embed(ctx context.Context, records ...*record) ([]vector, error) {
	e, err := s.embedder(ctx)
	if err != nil {
		return nil, err
	}
	texts := make([]string, len(records))
	for i, r := range records {
		texts[i] = r.searchable()
	}
	all, err := e.Embed(ctx, texts)
	var refused map[int]string
	if refusal, ok := errors.AsType[*embedder.RefusedError](err); ok {
		refused = refusal.Causes
	} else if err != nil {
		return nil, err
	}
	// A memory that the server refuses gets no vector, and recall counts it as pending.
	vectors := make([]vector, len(all))
	for i, values := range all {
		if refused[i] == "" {
			vectors[i] = newVector(e.Model(), values)
		}
	}
	return vectors, nil
}

// vectorOf returns no vector if the model is not available. CatchUp makes it later.
func (s *Store) vectorOf(ctx context.Context, r *record) vector {
	// Opening the model may download it, which must not be cut short.
	if _, err := s.embedder(ctx); err != nil {
		return vector{}
	}
	ctx, cancel := context.WithTimeout(ctx, embedder.Patience)
	defer cancel()
	made, err := s.embed(ctx, r)
	if err != nil {
		return vector{}
	}
	return made[0]
}

// embedQuestion fills in q.Vector. It returns no vector if the model is not available, and words still match then.
func (s *Store) embedQuestion(ctx context.Context, q *Query) vector {
	e, err := s.embedder(ctx)
	if err == nil && q.Vector == nil {
		q.Vector, err = e.EmbedQuestion(ctx, q.Text)
	}
	if err != nil {
		return vector{}
	}
	return newVector(e.Model(), q.Vector)
}

// CatchUp embeds the memories that have no vector from the model, and returns their number.
func (s *Store) CatchUp(ctx context.Context) (done int, _ error) {
	b, err := s.mirror.Load(ctx, s.collection)
	if err != nil || len(b.all) == 0 {
		return 0, err
	}
	e, err := s.embedder(ctx)
	if err != nil {
		return 0, err
	}
	pending := slices.DeleteFunc(slices.Clone(b.all), func(r *record) bool { return r.Vector.Model == e.Model() })
	for batch := range slices.Chunk(pending, catchUpBatch) {
		vectors, err := s.embed(ctx, batch...)
		if err == nil {
			err = s.putVectors(ctx, batch, vectors)
		}
		if err != nil {
			return done, err
		}
		for _, v := range vectors {
			if v.Model != "" {
				done++
			}
		}
	}
	return done, nil
}

// putVectors gives each record its vector, unless its words have changed meanwhile.
func (s *Store) putVectors(ctx context.Context, records []*record, vectors []vector) error {
	return s.collection.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		b, err := s.mirror.Load(ctx, r)
		if err != nil {
			return nil, err
		}
		e := newEdit(b)
		changes := &model.Changeset{}
		for i, was := range records {
			if now := b.byID[was.ID]; now != nil && now.searchable() == was.searchable() && vectors[i].Model != "" {
				e.touch(now).Vector = vectors[i]
			}
		}
		_, err = e.Plan(ctx, r, changes)
		return changes, err
	})
}
