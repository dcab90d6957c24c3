package memory

import (
	"context"
	"math"
	"slices"

	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/store"
)

// A vector is kept as signed bytes, with the model that made it.
type vector struct {
	Model string `json:"model"`
	Bytes []byte `json:"bytes"`
}

func (s *Shelf) embed(ctx context.Context, text string) (vector, error) {
	e, err := s.embedder(ctx)
	if err != nil {
		return vector{}, err
	}
	values, err := e.Embed(ctx, []string{text})
	if err != nil {
		return vector{}, err
	}
	v, peak := vector{Model: e.Model()}, max(slices.Max(values[0]), -slices.Min(values[0]))
	for _, x := range values[0] {
		v.Bytes = append(v.Bytes, byte(int8(math.Round(float64(127*x/peak)))))
	}
	return v, nil
}

// cosine is 0 unless one model made both.
func (v vector) cosine(w vector) float64 {
	if v.Model == "" || v.Model != w.Model || len(v.Bytes) != len(w.Bytes) {
		return 0
	}
	var product, left, right int
	for i, b := range v.Bytes {
		x, y := int(int8(b)), int(int8(w.Bytes[i]))
		product, left, right = product+x*y, left+x*x, right+y*y
	}
	return float64(product) / math.Sqrt(float64(left)*float64(right))
}

// CatchUp embeds the memories that have no vector from the model, and returns their number.
func (s *Shelf) CatchUp(ctx context.Context) (done int, _ error) {
	b, err := s.mirror.Load(ctx, s.collection)
	if err != nil || len(b.all) == 0 {
		return 0, err
	}
	e, err := s.embedder(ctx)
	if err != nil {
		return 0, err
	}
	pending := slices.DeleteFunc(slices.Clone(b.all), func(r *record) bool { return r.Vector.Model == e.Model() })
	for batch := range slices.Chunk(pending, 50) {
		vectors := make([]vector, len(batch))
		for i, r := range batch {
			if vectors[i], err = s.embed(ctx, r.searchable()); err != nil {
				return done, err
			}
		}
		err := s.collection.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
			b, err := s.mirror.Load(ctx, r)
			if err != nil {
				return nil, err
			}
			edit, changes := &Edit{b, map[model.ID]*record{}}, &model.Changeset{}
			for i, was := range batch {
				if now := b.byID[was.ID]; now != nil && now.searchable() == was.searchable() {
					edit.touch(now).Vector = vectors[i]
				}
			}
			_, err = edit.Plan(ctx, r, changes)
			return changes, err
		})
		if err != nil {
			return done, err
		}
		done += len(batch)
	}
	return done, nil
}
