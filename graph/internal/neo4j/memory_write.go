package neo4j

import (
	"context"
	"strconv"
	"strings"

	"github.com/skein/skein/internal/base/model"
)

// putMemories runs after all other nodes have come and gone, since an absent end gets no edge.
func (w *writer) putMemories(ctx context.Context) error {
	rows := each(w.Memories, func(m model.MemoryNode) fields {
		return fields{"id": m.ID.String(), "properties": fields{
			"text": m.Text, "type": orNull(m.Type), "subject": orNull(m.Subject), "key": orNull(m.Key),
			"user": orNull(m.User), "status": orNull(m.Status), "writer": orNull(m.Writer), "observed": timeParam(m.Observed),
			"position": position(m.Entry.Date, m.ID), "date": timeParam(m.Entry.Date),
			"facets": m.Entry.Facets, "tokens": memoryTokens(w.head.number, m.Entry),
		}}
	})
	entities, err := unwind(ctx, w, rows, `
		MERGE (n:SkeinMemory {collection: $collection, id: row.id}) SET n += row.properties
		WITH n MATCH (n)-[edge:DERIVED_FROM|SUPERSEDES|MENTIONS]->(other:SkeinMessage|SkeinMemory|SkeinEntity) DELETE edge
		WITH DISTINCT other WHERE other:SkeinEntity RETURN other.id`)
	if err != nil {
		return err
	}
	w.noteFormerEntities(entities)
	return w.linkMemories(ctx)
}

// In the full-text index of memories, a token is the collection's number, a mark, and a term or
// a facet. Every memory also has the token of the empty facet.
const (
	termMark  = "_"
	facetMark = ":"
)

func memoryTokens(collection int, e model.MemoryEntry) string {
	number := strconv.Itoa(collection)
	tokens := []string{number + facetMark}
	for _, facet := range e.Facets {
		tokens = append(tokens, number+facetMark+facet)
	}
	for _, term := range e.Terms {
		tokens = append(tokens, number+termMark+term)
	}
	return strings.Join(tokens, " ")
}

// termsAmong returns the terms of a memory, given what [memoryTokens] made of it.
func termsAmong(tokens string) []string {
	var terms []string
	for token := range strings.FieldsSeq(tokens) {
		if term, isTerm := strings.CutPrefix(strings.TrimLeft(token, "0123456789"), termMark); isTerm {
			terms = append(terms, term)
		}
	}
	return terms
}

func (w *writer) linkMemories(ctx context.Context) error {
	var sources, superseded [][]string
	for _, m := range w.Memories {
		pair := func(end model.ID) []string { return []string{m.ID.String(), end.String()} }
		sources = append(sources, each(m.DerivedFrom, pair)...)
		superseded = append(superseded, each(m.Supersedes, pair)...)
	}
	for _, edges := range []struct {
		kind, end string
		pairs     [][]string
	}{
		{"DERIVED_FROM", "SkeinMessage", sources},
		{"DERIVED_FROM", "SkeinMemory", sources},
		{"SUPERSEDES", "SkeinMemory", superseded},
	} {
		link := seek("a", "SkeinMemory", "row[0]") + seek("b", edges.end, "row[1]") + `MERGE (a)-[:` + edges.kind + `]->(b)`
		if _, err := unwind(ctx, w, edges.pairs, link); err != nil {
			return err
		}
	}
	return nil
}

// dropStaleMemoryChunks drops the chunks of the memories that go, or that get another. It notes
// the chunks for [writer.putMemoryChunks] to create.
func (w *writer) dropStaleMemoryChunks(ctx context.Context) error {
	owners := idParams(w.DropMemories)
	for _, m := range w.Memories {
		owners = append(owners, m.ID.String())
	}
	stale, err := w.storedChunks(ctx, &w.head.memoryChunks, "SkeinMemory", owners)
	if err != nil {
		return err
	}
	for _, m := range w.Memories {
		if _, stored := stale[m.Entry.Chunk]; stored {
			delete(stale, m.Entry.Chunk)
			continue
		}
		chunk := fields{
			"memory": m.ID.String(), "id": m.Entry.Chunk.String(), "text": m.Entry.ChunkText,
			"priority": model.MemoryPriority,
		}
		w.newMemoryChunks = append(w.newMemoryChunks, chunk)
	}
	return w.dropChunks(ctx, &w.head.memoryChunks, stale)
}

func (w *writer) putMemoryChunks(ctx context.Context) error {
	w.head.memoryChunks.total += len(w.newMemoryChunks)
	w.head.memoryChunks.pending += len(w.newMemoryChunks)
	_, err := unwind(ctx, w, w.newMemoryChunks, seek("m", "SkeinMemory", "row.memory")+`
		CREATE (m)-[:HAS_CHUNK]->(:SkeinMemoryChunk {
			collection: $collection, id: row.id, text: row.text, priority: row.priority, backlog: row.priority})`)
	return err
}
