package neo4j

import (
	"context"
	"maps"
	"slices"

	"github.com/skein/skein/internal/base/model"
)

// contents returns the writes that have Content, and the ids of the messages whose earlier one goes.
func (w *writer) contents() (writes []model.Write, replaced []string) {
	replaced = idParams(w.DropMessages)
	for _, write := range w.Writes {
		if write.Content == nil {
			continue
		}
		writes = append(writes, write)
		if !write.New {
			replaced = append(replaced, write.ID.String())
		}
	}
	return writes, replaced
}

// A chunk has a backlog property, equal to its priority, until it gets a vector
// or is marked as refused. The index on that property is the backlog.
func (w *writer) putChunks(ctx context.Context) error {
	writes, replaced := w.contents()
	stale, err := w.storedChunks(ctx, &w.head.chunks, "SkeinMessage", replaced)
	if err != nil {
		return err
	}
	var kept []fields
	for _, write := range writes {
		for _, c := range write.Content.Chunks {
			if _, stored := stale[c.ID]; stored {
				kept = append(kept, chunkProperties(c))
				delete(stale, c.ID)
			} else {
				w.addChunk(message(write.ID), c)
			}
		}
	}
	if err := w.dropChunks(ctx, &w.head.chunks, stale); err != nil {
		return err
	}
	if _, err := unwind(ctx, w, kept, seek("c", "SkeinChunk", "row.id")+`SET c.start = row.start, c.end = row.end`); err != nil {
		return err
	}
	return put(ctx, w, "SkeinChunk", w.newChunks, `CREATE (n:SkeinChunk {
		collection: $collection, id: row.id, start: row.start, end: row.end, priority: row.priority, backlog: row.priority})`)
}

func chunkProperties(c model.Chunk) fields {
	return fields{"id": c.ID.String(), "start": c.Start, "end": c.End, "priority": c.Priority}
}

// addChunk leaves a new chunk for putChunks to create.
func (w *writer) addChunk(owner node, c model.Chunk) {
	w.newChunks = append(w.newChunks, chunkProperties(c))
	w.link(owner, "HAS_CHUNK", node{"SkeinChunk", c.ID})
	w.head.chunks.total++
	w.head.chunks.pending++
}

// storedChunks says of each chunk of the owners, which have a label, whether it is on the backlog.
func (w *writer) storedChunks(ctx context.Context, set *chunkSet, label string, owners []string) (map[model.ID]bool, error) {
	rows, err := unwind(ctx, w, owners, seek("owner", label, "row")+`
		MATCH (owner)-[:HAS_CHUNK]->(c:`+set.label+`) RETURN c.id, c.backlog IS NOT NULL`)
	pending := make(map[model.ID]bool, len(rows))
	for _, r := range rows {
		pending[r.id(0)] = r.flag(1)
	}
	return pending, err
}

// dropChunks takes chunks as storedChunks returns them.
func (w *writer) dropChunks(ctx context.Context, set *chunkSet, chunks map[model.ID]bool) error {
	for _, pending := range chunks {
		set.total--
		if pending {
			set.pending--
		}
	}
	return w.drop(ctx, set.label, idParams(slices.Collect(maps.Keys(chunks))))
}
