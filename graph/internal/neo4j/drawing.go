package neo4j

import (
	"context"

	"github.com/skein/skein/internal/base/model"
)

// putLinks erases links and then draws others. It gives no person a name, so that
// no read depends on it.
func (w *writer) putLinks(ctx context.Context) error {
	var drawn, erased []fields
	for _, l := range w.Links {
		from := l.From.ID.String()
		to := l.To.ID.String()
		row := fields{"from": from, "to": to, "fromAddress": orNull(l.From.Address.Address), "toAddress": orNull(l.To.Address.Address)}
		if l.Erase {
			erased = append(erased, row)
			w.formerPeople = append(w.formerPeople, from, to)
		} else {
			drawn = append(drawn, row)
		}
	}
	if _, err := unwind(ctx, w, erased, seek("a", "SkeinPerson", "row.from")+`
		MATCH (a)-[edge:SAME_AS]->(:SkeinPerson {id: row.to}) DELETE edge`); err != nil {
		return err
	}
	_, err := unwind(ctx, w, drawn, `
		MERGE (a:SkeinPerson {collection: $collection, id: row.from}) ON CREATE SET a.address = row.fromAddress
		MERGE (b:SkeinPerson {collection: $collection, id: row.to}) ON CREATE SET b.address = row.toAddress
		MERGE (a)-[:SAME_AS]->(b)`)
	return err
}

// putMemories runs after all other nodes have come and gone, since an absent end gets no edge.
func (w *writer) putMemories(ctx context.Context) error {
	rows := each(w.Memories, func(m model.MemoryNode) fields {
		return fields{"id": m.ID.String(), "properties": fields{
			"text": m.Text, "type": orNull(m.Type), "subject": orNull(m.Subject), "key": orNull(m.Key),
			"status": orNull(m.Status), "writer": orNull(m.Writer), "observed": timeParam(m.Observed),
		}}
	})
	if _, err := unwind(ctx, w, rows, `
		MERGE (n:SkeinMemory {collection: $collection, id: row.id}) SET n += row.properties
		WITH n MATCH (n)-[edge:DERIVED_FROM|SUPERSEDES]->(:SkeinMessage|SkeinMemory) DELETE edge`); err != nil {
		return err
	}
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
		if _, err := unwind(ctx, w, edges.pairs, seek("a", "SkeinMemory", "row[0]")+seek("b", edges.end, "row[1]")+`MERGE (a)-[:`+edges.kind+`]->(b)`); err != nil {
			return err
		}
	}
	return nil
}
