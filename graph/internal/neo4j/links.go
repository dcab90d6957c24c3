package neo4j

import (
	"context"
)

// putLinks erases links and then draws others. It gives no person a name, so that
// no read depends on it.
func (w *writer) putLinks(ctx context.Context) error {
	var drawn, erased []fields
	for _, l := range w.Links {
		from := l.From.ID.String()
		to := l.To.ID.String()
		row := fields{
			"from": from, "to": to, "fromAddress": orNull(l.From.Address.Address),
			"toAddress": orNull(l.To.Address.Address),
		}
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
