package memory

import (
	"context"
	"encoding/json"
	"fmt"
	"math"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// upgradeKey is that of the [model.ReindexRecord] which marks a collection whose memories are yet to be
// indexed. Format 1 had no index of memories, and kept each vector in the memory's record.
const upgradeKey = "memories"

type upgradeProgress struct {
	// IndexedUpTo is the key of the last record that is in the index.
	IndexedUpTo string `json:"indexed_up_to"`
}

// Upgrade indexes the memories that an earlier format left in any collection, with their vectors. Each
// page is one transaction, so it carries on after a kill, and several processes share the work.
// It changes no memory's record, and adds nothing to the audit log.
func Upgrade(ctx context.Context, h *store.Handle) error {
	names, err := h.CollectionsWith(ctx, model.ReindexRecord, upgradeKey)
	if err != nil {
		return fmt.Errorf("look for memories to index: %w", err)
	}
	for _, name := range names {
		c, err := h.Collection(name)
		if err != nil {
			return err
		}
		if err := upgradeCollection(ctx, c); err != nil {
			return fmt.Errorf("index the memories of the collection %s: %w", name, err)
		}
	}
	return nil
}

func upgradeCollection(ctx context.Context, c store.Collection) error {
	for done := false; !done; {
		err := c.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
			progress, err := store.Get[*upgradeProgress](ctx, r, model.ReindexRecord, upgradeKey)
			done = progress == nil
			if err != nil || done {
				return nil, err
			}
			return upgradePage(ctx, r, *progress)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// upgradePage indexes the next page. Until the last memory of a fact is in the index, the
// statuses of the others may be wrong, so each page writes all that it touches again.
func upgradePage(ctx context.Context, r store.Reader, progress upgradeProgress) (*model.Changeset, error) {
	page, err := r.Records(ctx,
		store.RecordQuery{Kind: model.MemoryRecord, Scan: true, After: progress.IndexedUpTo, Limit: pageSize})
	if err != nil {
		return nil, err
	}
	if len(page) == 0 {
		return &model.Changeset{Records: []model.Record{{Kind: model.ReindexRecord, Key: upgradeKey}}}, nil
	}
	ids := make([]model.ID, len(page))
	for i, stored := range page {
		ids[i] = parseID(stored.Key)
	}
	snap, err := newLoader(r).snapshot(ctx, ids...)
	if err != nil {
		return nil, err
	}
	progress.IndexedUpTo = page[len(page)-1].Key
	changes := &model.Changeset{Records: []model.Record{model.JSONRecord(model.ReindexRecord, upgradeKey, progress)}}
	for _, m := range snap.all {
		if m.ID.String() <= progress.IndexedUpTo {
			node := snap.derive(m).node(m)
			node.FormerStatus = node.Status
			changes.Memories = append(changes.Memories, node)
		}
	}
	if err := planFormat1Vectors(ctx, r, snap, page, changes); err != nil {
		return nil, err
	}
	return changes, nil
}

// planFormat1Vectors keeps the vectors that the collection's model made. A memory with another
// model's was waiting for a new one in format 1 too, and goes on the backlog.
func planFormat1Vectors(
	ctx context.Context, r store.Reader, snap *snapshot, page []model.Record, changes *model.Changeset,
) error {
	state, err := r.State(ctx)
	if err != nil {
		return err
	}
	embedding := state.Embedding
	for _, stored := range page {
		v, err := format1Vector(stored)
		if err != nil {
			return err
		}
		if v.values != nil && embedding.Model == "" {
			embedding, err = commonestEmbedding(ctx, r)
			if err != nil {
				return err
			}
			changes.Embedding = &embedding
		}
		if v.values != nil && v.embedding() == embedding {
			changes.Vectors = append(changes.Vectors,
				model.Vector{Chunk: snap.byID[parseID(stored.Key)].chunk(), Values: v.values})
		}
	}
	return nil
}

// commonestEmbedding chooses the model of a collection in which only memories have vectors.
func commonestEmbedding(ctx context.Context, r store.Reader) (model.Embedding, error) {
	var commonest model.Embedding
	counts := map[model.Embedding]int{}
	for stored, err := range store.EachRecord(ctx, r, model.MemoryRecord, "") {
		if err != nil {
			return model.Embedding{}, err
		}
		v, err := format1Vector(stored)
		if err != nil {
			return model.Embedding{}, err
		}
		if v.values == nil {
			continue
		}
		counts[v.embedding()]++
		if counts[v.embedding()] > counts[commonest] {
			commonest = v.embedding()
		}
	}
	return commonest, nil
}

// format1Vector returns the vector in a record, if any. It was kept as signed bytes without a scale.
func format1Vector(stored model.Record) (vector, error) {
	var decoded struct {
		Vector struct {
			Model string `json:"model"`
			Bytes []byte `json:"bytes"`
		} `json:"vector"`
	}
	if err := json.Unmarshal(stored.Value, &decoded); err != nil {
		return vector{}, fmt.Errorf("read memory %s: %w", stored.Key, err)
	}
	squares := 0.0
	for _, b := range decoded.Vector.Bytes {
		squares += float64(int8(b)) * float64(int8(b))
	}
	if squares == 0 {
		return vector{}, nil
	}
	v := vector{model: decoded.Vector.Model}
	for _, b := range decoded.Vector.Bytes {
		v.values = append(v.values, float32(float64(int8(b))/math.Sqrt(squares)))
	}
	return v, nil
}
