package neo4j

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// A writer applies one changeset to a locked collection, and keeps its head in step.
type writer struct {
	*model.Changeset
	backend *backend
	query   querier
	head    head

	// elements are Neo4j's own ids, which hold only within the transaction.
	elements                   map[node]string
	edges                      []edge
	newChunks, newMemoryChunks []fields
	// formerPeople, formerAttachments and formerEntities lost an edge, and go at the end unless one is left.
	formerPeople, formerAttachments, formerEntities []string
	// lostMentions are deleted already, and newMentions are yet to be drawn.
	lostMentions, newMentions []mention
	// renamedPeople lost the message that gave them their name.
	renamedPeople []string
	// former is the head before a new embedding, and names the vectors to drop.
	former head
}

// apply makes nodes before the edges that need them, and drops nodes after their edges.
func (w *writer) apply(ctx context.Context) error {
	for _, step := range []struct {
		name string
		run  func(context.Context) error
	}{
		{"number the collection", w.takeNumber},
		{"prepare for vectors", w.prepareVectors},
		{"drop vectors", w.dropVectors},
		{"write threads", w.putThreads},
		{"write placeholders", w.createPlaceholders},
		{"write messages", w.putMessages},
		{"index messages again", w.reindex},
		{"place messages", w.place},
		{"detach attachments", w.detach},
		{"write files", w.putFiles},
		{"write attachments", w.attach},
		{"write chunks", w.putChunks},
		{"write people", w.putPeople},
		{"write links", w.putLinks},
		{"write edges", w.createEdges},
		{"drop findings", w.dropFindings},
		{"move findings", w.followMessages},
		{"write findings", w.putFindings},
		{"write mentions", w.putMentions},
		{"write members", w.putMembers},
		{"write tasks' states", w.putTaskStates},
		{"drop memories' mentions", w.dropMemoryMentions},
		{"drop memories' chunks", w.dropStaleMemoryChunks},
		{"drop nodes", w.dropNodes},
		{"drop attachments", w.dropUnattached},
		{"rename people", w.rename},
		{"drop people", w.dropUnmentioned},
		{"write memories", w.putMemories},
		{"write memories' chunks", w.putMemoryChunks},
		{"write memories' mentions", w.putMemoryMentions},
		{"drop entities", w.dropEntities},
		{"write records", w.putRecords},
		{"write vectors", w.putVectors},
		{"write counters", w.putHead},
	} {
		if err := step.run(ctx); err != nil {
			return fmt.Errorf("%s: %w", step.name, err)
		}
	}
	return nil
}

// unwind runs cypher with each of items as row. With none it spares the round trip.
func unwind[T any](ctx context.Context, w *writer, items []T, cypher string) ([]row, error) {
	if len(items) == 0 {
		return nil, nil
	}
	return w.query(ctx, `UNWIND $rows AS row `+cypher, fields{"rows": items})
}

func (w *writer) takeNumber(ctx context.Context) error {
	if w.head.number != 0 {
		return nil
	}
	rows, err := w.query(ctx, `
		MATCH (s:SkeinStore {collection: '', id: $id}) SET s.collections = s.collections + 1
		RETURN max(s.collections)`, fields{"id": storeID})
	if err != nil {
		return err
	}
	w.head.number = rows[0].number(0)
	if w.head.number == 0 {
		return errors.New("the SkeinStore node was deleted; start skein again")
	}
	return nil
}

func (w *writer) putHead(ctx context.Context) error {
	w.head.revision++
	_, err := w.query(ctx, seek("k", "SkeinCollection", headID)+`SET k += $head, k.format = $format`,
		fields{"head": w.head.properties(), "format": len(formats)})
	return err
}

func (w *writer) putThreads(ctx context.Context) error {
	rows := each(w.Threads, func(t model.Thread) fields {
		return fields{"id": t.ID.String(), "subject": t.Subject, "count": t.Count, "latest": timeParam(t.Latest)}
	})
	return put(ctx, w, "SkeinThread", rows, `
		MERGE (n:SkeinThread {collection: $collection, id: row.id})
		SET n.subject = row.subject, n.message_count = row.count, n.latest = row.latest`)
}

func (w *writer) createPlaceholders(ctx context.Context) error {
	rows := each(w.Placeholders, func(p model.Placeholder) fields {
		return fields{"id": p.ID.String(), "message_id": p.MessageID}
	})
	return put(ctx, w, "SkeinPlaceholder", rows,
		`CREATE (n:SkeinPlaceholder {collection: $collection, id: row.id, message_id: row.message_id})`)
}

func (w *writer) putMessages(ctx context.Context) error {
	var created, replaced []fields
	for _, write := range w.Writes {
		row, err := messageProperties(write, w.head.number)
		if err != nil {
			return fmt.Errorf("message %s: %w", write.ID, err)
		}
		if write.New {
			created = append(created, row)
		} else {
			replaced = append(replaced, row)
		}
	}
	w.head.messages += len(created)
	// Properties that are named in CREATE cost less than those that are set from a map.
	if err := put(ctx, w, "SkeinMessage", created, `CREATE (n:SkeinMessage {
		collection: $collection, id: row.id, position: row.position, facets: row.facets, date: row.date, profile: row.profile,
		kind: row.kind, message_id: row.message_id, subject: row.subject, twin_of: row.twin_of, details: row.details,
		own_text: row.own_text, packed_text: row.packed_text, terms: row.terms, pairs: row.pairs})`); err != nil {
		return err
	}
	return put(ctx, w, "SkeinMessage", replaced, seek("n", "SkeinMessage", "row.id")+`SET n += row`)
}

func messageProperties(w model.Write, collection int) (fields, error) {
	details, err := json.Marshal(w.Details)
	if err != nil {
		return nil, err
	}
	row := fields{
		"id": w.ID.String(), "position": position(w.Date, w.ID), "facets": w.Facets, "date": timeParam(w.Date),
		"kind": w.Kind, "message_id": w.MessageID, "subject": w.Subject, "twin_of": idParam(w.TwinOf), "details": string(details),
	}
	if w.Content != nil {
		row["own_text"] = w.OwnText
		row["packed_text"] = store.PackText(w.Body)
		maps.Copy(row, wordsProperties(w.Content.Words, collection))
	}
	return row, nil
}

func wordsProperties(w model.Words, collection int) fields {
	return fields{"terms": termsProperty(collection, w.Terms), "profile": w.Profile, "pairs": w.Pairs}
}

func (w *writer) reindex(ctx context.Context) error {
	rows := each(w.Reindexed, func(m model.Reindex) fields {
		return merged(wordsProperties(m.Words, w.head.number), fields{"id": m.ID.String(), "facets": m.Facets})
	})
	_, err := unwind(ctx, w, rows, seek("n", "SkeinMessage", "row.id")+`SET n += row`)
	return err
}

// drop deletes nodes with their edges, since a user's own edge must not keep one alive.
func (w *writer) drop(ctx context.Context, label string, ids []string) error {
	_, err := unwind(ctx, w, ids, seek("n", label, "row")+`DETACH DELETE n`)
	return err
}

func (w *writer) dropNodes(ctx context.Context) error {
	dropped, err := unwind(ctx, w, idParams(w.DropMessages), seek("n", "SkeinMessage", "row")+`DETACH DELETE n RETURN row`)
	if err != nil {
		return err
	}
	w.head.messages -= len(dropped)
	if err := w.drop(ctx, "SkeinThread", idParams(w.DropThreads)); err != nil {
		return err
	}
	if err := w.drop(ctx, "SkeinMemory", idParams(w.DropMemories)); err != nil {
		return err
	}
	return w.drop(ctx, "SkeinPlaceholder", idParams(w.DropPlaceholders))
}

func (w *writer) putRecords(ctx context.Context) error {
	var set [][]string
	var deleted []string
	for _, r := range w.Records {
		id := recordID(r.Kind, r.Key)
		if r.Value == nil {
			deleted = append(deleted, id)
		} else {
			set = append(set, []string{id, string(r.Value)})
		}
	}
	if err := w.drop(ctx, "SkeinRecord", deleted); err != nil {
		return err
	}
	_, err := unwind(ctx, w, set, `MERGE (r:SkeinRecord {collection: $collection, id: row[0]}) SET r.value = row[1]`)
	return err
}
