package neo4j

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/google/uuid"

	"github.com/skein/skein/internal/model"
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

// A chunk has a backlog property, equal to its priority, for as long as it has
// no vector. The index on that property is the backlog.
func (w *writer) putChunks(ctx context.Context) error {
	writes, replaced := w.contents()
	stale, err := w.storedChunks(ctx, replaced)
	if err != nil {
		return err
	}
	var created, kept []fields
	for _, write := range writes {
		for _, c := range write.Content.Chunks {
			row := fields{"id": c.ID.String(), "start": c.Start, "end": c.End, "priority": c.Priority}
			if _, stored := stale[c.ID]; stored {
				kept = append(kept, row)
				delete(stale, c.ID)
			} else {
				created = append(created, row)
				w.link(message(write.ID), "HAS_CHUNK", node{"SkeinChunk", c.ID})
			}
		}
	}
	w.head.chunks += len(created) - len(stale)
	w.head.Pending += len(created)
	for _, pending := range stale {
		if pending {
			w.head.Pending--
		}
	}

	if err := w.drop(ctx, "SkeinChunk", idParams(slices.Collect(maps.Keys(stale)))); err != nil {
		return err
	}
	if _, err := unwind(ctx, w, kept, seek("c", "SkeinChunk", "row.id")+`SET c.start = row.start, c.end = row.end`); err != nil {
		return err
	}
	return put(ctx, w, "SkeinChunk", created, `CREATE (n:SkeinChunk {
		collection: $collection, id: row.id, start: row.start, end: row.end, priority: row.priority, backlog: row.priority})`)
}

// storedChunks says of each chunk of the messages whether it is on the backlog.
func (w *writer) storedChunks(ctx context.Context, messages []string) (map[model.ID]bool, error) {
	rows, err := unwind(ctx, w, messages, seek("m", "SkeinMessage", "row")+`
		MATCH (m)-[:HAS_CHUNK]->(c:SkeinChunk) RETURN c.id, c.backlog IS NOT NULL`)
	pending := make(map[model.ID]bool, len(rows))
	for _, r := range rows {
		pending[r.id(0)] = r.flag(1)
	}
	return pending, err
}

func (w *writer) putAttachments(ctx context.Context) error {
	writes, replaced := w.contents()
	if _, err := unwind(ctx, w, replaced, seek("m", "SkeinMessage", "row")+`
		MATCH (m)-[:HAS_ATTACHMENT]->(a:SkeinAttachment) DETACH DELETE a`); err != nil {
		return err
	}
	var rows []fields
	for _, write := range writes {
		for i, a := range write.Attachments {
			id := uuid.NewSHA1(write.ID, []byte("attachment\x00"+strconv.Itoa(i)))
			rows = append(rows, fields{"id": id.String(), "name": a.Name, "type": a.Type, "size": a.Size})
			w.link(message(write.ID), "HAS_ATTACHMENT", node{"SkeinAttachment", id})
		}
	}
	return put(ctx, w, "SkeinAttachment", rows, `
		CREATE (n:SkeinAttachment {collection: $collection, id: row.id, name: row.name, type: row.type, size: row.size})`)
}
