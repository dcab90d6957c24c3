package neo4j

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/google/uuid"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// An attachment with text is a file: one node, with a digest, for all messages that
// attach that text. Any other is a node of its message alone. What a message says of
// either, such as the name, is on the edge, and so goes with the message.
func attachment(id model.ID) node { return node{"SkeinAttachment", id} }

// detach deletes the edges to the attachments of the messages whose content goes.
func (w *writer) detach(ctx context.Context) error {
	_, replaced := w.contents()
	former, err := unwind(ctx, w, replaced, seek("m", "SkeinMessage", "row")+`
		MATCH (m)-[edge:HAS_ATTACHMENT]->(a:SkeinAttachment) DELETE edge RETURN DISTINCT a.id`)
	w.formerAttachments = each(former, func(r row) string { return r.text(0) })
	return err
}

// putFiles creates the files that are not stored yet.
func (w *writer) putFiles(ctx context.Context) error {
	writes, _ := w.contents()
	files := map[model.ID]model.File{}
	for _, write := range slices.Backward(writes) { // The first message's copy counts.
		for _, f := range write.Content.Files {
			files[f.ID] = f
		}
	}
	ids := idParams(slices.Collect(maps.Keys(files)))
	if err := put(ctx, w, "SkeinAttachment", ids, seek("n", "SkeinAttachment", "row")); err != nil {
		return err
	}
	var rows []fields
	for id, f := range files {
		if w.elements[attachment(id)] != "" {
			continue
		}
		rows = append(rows, fields{"id": id.String(), "digest": f.Digest, "packed_text": store.PackFile(f)})
		for _, c := range f.Chunks {
			w.addChunk(attachment(id), c)
		}
	}
	return put(ctx, w, "SkeinAttachment", rows, `
		CREATE (n:SkeinAttachment {collection: $collection, id: row.id, digest: row.digest, packed_text: row.packed_text})`)
}

// attach gives each message an edge for each of its attachments and files.
func (w *writer) attach(ctx context.Context) error {
	writes, _ := w.contents()
	var edges []fields
	for _, write := range writes {
		edges = append(edges, attachmentEdges(write, w.elements[message(write.ID)])...)
	}
	_, err := unwind(ctx, w, edges, `
		MATCH (m) WHERE elementId(m) = row.message
		MERGE (a:SkeinAttachment {collection: $collection, id: row.id})
		CREATE (m)-[:HAS_ATTACHMENT {name: row.name, type: row.type, size: row.size, note: row.note}]->(a)`)
	return err
}

// attachmentEdges describes the edges from the message with the given element id.
func attachmentEdges(write model.Write, element string) (edges []fields) {
	files := map[string]model.ID{}
	unnamed := map[model.ID]bool{}
	for _, f := range write.Content.Files {
		files[f.Digest] = f.ID
		unnamed[f.ID] = true
	}
	for i, a := range write.Attachments {
		id, isFile := files[a.Digest]
		if !isFile {
			id = uuid.NewSHA1(write.ID, []byte("attachment\x00"+strconv.Itoa(i)))
		}
		delete(unnamed, id)
		edges = append(edges,
			fields{"message": element, "id": id.String(), "name": a.Name, "type": a.Type, "size": a.Size, "note": orNull(a.Note)})
	}
	for id := range unnamed {
		edges = append(edges, fields{"message": element, "id": id.String()})
	}
	return edges
}

// unattached is true if no message has attachment n.
const unattached = `NOT EXISTS { (:SkeinMessage)-[:HAS_ATTACHMENT]->(n) }`

func (w *writer) dropUnattached(ctx context.Context) error {
	rows, err := unwind(ctx, w, w.formerAttachments, seek("n", "SkeinAttachment", "row")+`WHERE `+unattached+` RETURN row`)
	if err != nil {
		return err
	}
	ids := each(rows, func(r row) string { return r.text(0) })
	chunks, err := w.storedChunks(ctx, &w.head.chunks, "SkeinAttachment", ids)
	if err != nil {
		return err
	}
	if err := w.dropChunks(ctx, &w.head.chunks, chunks); err != nil {
		return err
	}
	return w.drop(ctx, "SkeinAttachment", ids)
}

// scanFiles matches each file a of the collection, as [scan] does.
var scanFiles = scanBy("a", "SkeinAttachment", "digest")

// holders matches each message m that has file a and passes the filter.
const holders = ` MATCH (m:SkeinMessage)-[:HAS_ATTACHMENT]->(a) WHERE ` + passes

var selectFiles = `
	UNWIND range(0, size($ids) - 1) AS i` + seek("m", "SkeinMessage", "$ids[i]") + `
	MATCH (m)-[:HAS_ATTACHMENT]->(a:SkeinAttachment) WHERE a.digest IS NOT NULL
	WITH a, collect(i) AS indexes RETURN a.digest, a.packed_text, indexes`

// loadFiles fills in the messages' Attached.
func (r reader) loadFiles(ctx context.Context, messages []*model.Message) error {
	rows, err := r.query(ctx, selectFiles, fields{"ids": each(messages, func(m *model.Message) string { return m.ID.String() })})
	if err != nil {
		return fmt.Errorf("read files: %w", err)
	}
	for _, r := range rows {
		holders := each(r.list(2), func(i any) *model.Message { return messages[i.(int64)] })
		if err := store.Attach(r.text(0), r.bytes(1), holders); err != nil {
			return err
		}
	}
	return nil
}
