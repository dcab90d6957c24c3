package neo4j

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/store"
)

// A writer applies one changeset to a locked collection, and keeps its head in step.
type writer struct {
	*model.Changeset
	backend *backend
	query   querier
	head    head
	// formerLabel is that of the vectors which a new embedding drops.
	formerLabel string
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
		{"write edges", w.place},
		{"write chunks", w.putChunks},
		{"write attachments", w.putAttachments},
		{"write people", w.putPeople},
		{"drop threads and placeholders", w.dropNodes},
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

// forEach runs cypher with each of items as row, and returns the count in which
// it ends, if any. With no items it spares the round trip.
func forEach[T any](ctx context.Context, w *writer, items []T, cypher string) (count int, err error) {
	if len(items) == 0 {
		return 0, nil
	}
	rows, err := w.query(ctx, `UNWIND $rows AS row `+cypher, fields{"rows": items})
	if len(rows) > 0 {
		count = rows[0].number(0)
	}
	return count, err
}

// forAll is forEach for a statement that must find its nodes. MATCH alone would
// pass over a missing one in silence.
func forAll[T any](ctx context.Context, w *writer, items []T, cypher string) error {
	done, err := forEach(ctx, w, items, cypher+` RETURN count(*)`)
	if err == nil && done != len(items) {
		return fmt.Errorf("%d of %d name a node that is not stored", len(items)-done, len(items))
	}
	return err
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
	if w.head.number = rows[0].number(0); w.head.number == 0 {
		return errors.New("the SkeinStore node was deleted; start skein again")
	}
	return nil
}

func (w *writer) putHead(ctx context.Context) error {
	w.head.Revision++
	return forAll(ctx, w, []fields{w.head.properties()}, seek("k", "SkeinCollection", headID)+`SET k += row`)
}

func (w *writer) putThreads(ctx context.Context) error {
	rows := each(w.Threads, func(t model.Thread) fields {
		return fields{"id": t.ID.String(), "subject": t.Subject, "count": t.Count, "latest": timeParam(t.Latest)}
	})
	return forAll(ctx, w, rows, `
		MERGE (t:SkeinThread {collection: $collection, id: row.id})
		SET t.subject = row.subject, t.message_count = row.count, t.latest = row.latest`)
}

func (w *writer) createPlaceholders(ctx context.Context) error {
	rows := each(w.Placeholders, func(p model.Placeholder) fields { return fields{"id": p.ID.String(), "message_id": p.MessageID} })
	return forAll(ctx, w, rows, `CREATE (:SkeinPlaceholder {collection: $collection, id: row.id, message_id: row.message_id})`)
}

// dropNodes detaches, because a user's own edge must not make a node undeletable.
func (w *writer) dropNodes(ctx context.Context) error {
	if _, err := forEach(ctx, w, idParams(w.DropThreads), seek("t", "SkeinThread", "row")+`DETACH DELETE t`); err != nil {
		return err
	}
	_, err := forEach(ctx, w, idParams(w.DropPlaceholders), seek("p", "SkeinPlaceholder", "row")+`DETACH DELETE p`)
	return err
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
	w.head.Messages += len(created)
	// Properties that are named in CREATE cost less than those that are set from a map.
	if err := forAll(ctx, w, created, `CREATE (:SkeinMessage {
		collection: $collection, id: row.id, position: row.position, facets: row.facets, date: row.date, profile: row.profile,
		kind: row.kind, message_id: row.message_id, subject: row.subject, twin_of: row.twin_of, details: row.details,
		own_text: row.own_text, packed_text: row.packed_text, terms: row.terms})`); err != nil {
		return err
	}
	return forAll(ctx, w, replaced, seek("m", "SkeinMessage", "row.id")+`SET m += row`)
}

func messageProperties(w model.Write, collection int) (fields, error) {
	details, err := json.Marshal(w.Details)
	row := fields{
		"id": w.ID.String(), "position": position(w.Date, w.ID), "facets": w.Facets, "date": timeParam(w.Date),
		"kind": w.Kind, "message_id": w.MessageID, "subject": w.Subject, "twin_of": idParam(w.TwinOf), "details": string(details),
	}
	if w.Content != nil {
		row["own_text"], row["packed_text"] = w.OwnText, store.PackText(w.Body)
		row["terms"], row["profile"] = termsProperty(collection, w.Content.Terms), w.Content.Profile
	}
	return row, err
}

// place gives the written and the moved messages their IN_THREAD and REPLY_TO edges.
func (w *writer) place(ctx context.Context) error {
	var stored []string
	var threads, parents, placeholders [][]string
	add := func(message model.ID, p model.Placement, isNew bool) {
		id := message.String()
		if !isNew {
			stored = append(stored, id)
		}
		threads = append(threads, []string{id, p.Thread.String()})
		if p.ParentStored {
			parents = append(parents, []string{id, p.Parent.String()})
		} else if p.Parent != model.None {
			placeholders = append(placeholders, []string{id, p.Parent.String()})
		}
	}
	for _, write := range w.Writes {
		add(write.ID, write.Placement, write.New)
	}
	for _, move := range w.Moves {
		add(move.ID, move.Placement, false)
	}
	if _, err := forEach(ctx, w, stored, seek("m", "SkeinMessage", "row")+`
		MATCH (m)-[edge:IN_THREAD|REPLY_TO]->(:SkeinThread|SkeinMessage|SkeinPlaceholder) DELETE edge`); err != nil {
		return err
	}
	link := func(pairs [][]string, edge, label string) error {
		return forAll(ctx, w, pairs, seek("m", "SkeinMessage", "row[0]")+seek("n", label, "row[1]")+`CREATE (m)-[:`+edge+`]->(n)`)
	}
	if err := link(threads, "IN_THREAD", "SkeinThread"); err != nil {
		return err
	}
	if err := link(parents, "REPLY_TO", "SkeinMessage"); err != nil {
		return err
	}
	return link(placeholders, "REPLY_TO", "SkeinPlaceholder")
}

func (w *writer) putRecords(ctx context.Context) error {
	var set [][]string
	var deleted []string
	for _, r := range w.Records {
		if id := recordID(r.Kind, r.Key); r.Value == nil {
			deleted = append(deleted, id)
		} else {
			set = append(set, []string{id, string(r.Value)})
		}
	}
	if _, err := forEach(ctx, w, deleted, seek("r", "SkeinRecord", "row")+`DETACH DELETE r`); err != nil {
		return err
	}
	return forAll(ctx, w, set, `MERGE (r:SkeinRecord {collection: $collection, id: row[0]}) SET r.value = row[1]`)
}
