package neo4j

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/google/uuid"

	"github.com/skein/skein/internal/model"
)

// contents returns the writes that have Content, and the ids of those that replace an earlier one.
func (w *writer) contents() (writes []model.Write, replaced []string) {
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
			row := fields{"message": write.ID.String(), "id": c.ID.String(), "start": c.Start, "end": c.End, "priority": c.Priority}
			if _, stored := stale[c.ID]; stored {
				kept = append(kept, row)
				delete(stale, c.ID)
			} else {
				created = append(created, row)
			}
		}
	}
	var dropped []string
	for id, pending := range stale {
		dropped = append(dropped, id.String())
		if pending {
			w.head.Pending--
		}
	}
	w.head.Pending += len(created)
	w.head.chunks += len(created) - len(dropped)

	if err := forAll(ctx, w, dropped, seek("c", "SkeinChunk", "row")+`DETACH DELETE c`); err != nil {
		return err
	}
	if err := forAll(ctx, w, kept, seek("c", "SkeinChunk", "row.id")+`SET c.start = row.start, c.end = row.end`); err != nil {
		return err
	}
	return forAll(ctx, w, created, seek("m", "SkeinMessage", "row.message")+`
		CREATE (m)-[:HAS_CHUNK]->(:SkeinChunk {
			collection: $collection, id: row.id, start: row.start, end: row.end, priority: row.priority, backlog: row.priority})`)
}

// storedChunks says of each chunk of the messages whether it is on the backlog.
func (w *writer) storedChunks(ctx context.Context, messages []string) (map[model.ID]bool, error) {
	if len(messages) == 0 {
		return nil, nil
	}
	rows, err := w.query(ctx, `UNWIND $ids AS id`+seek("m", "SkeinMessage", "id")+`
		MATCH (m)-[:HAS_CHUNK]->(c:SkeinChunk) RETURN c.id, c.backlog IS NOT NULL`, fields{"ids": messages})
	pending := make(map[model.ID]bool, len(rows))
	for _, r := range rows {
		pending[r.id(0)] = r.flag(1)
	}
	return pending, err
}

func (w *writer) putAttachments(ctx context.Context) error {
	writes, replaced := w.contents()
	var rows []fields
	for _, write := range writes {
		for i, a := range write.Attachments {
			id := uuid.NewSHA1(write.ID, []byte("attachment\x00"+strconv.Itoa(i)))
			rows = append(rows, fields{"message": write.ID.String(), "id": id.String(), "name": a.Name, "type": a.Type, "size": a.Size})
		}
	}
	if _, err := forEach(ctx, w, replaced, seek("m", "SkeinMessage", "row")+`
		MATCH (m)-[:HAS_ATTACHMENT]->(a:SkeinAttachment) DETACH DELETE a`); err != nil {
		return err
	}
	return forAll(ctx, w, rows, seek("m", "SkeinMessage", "row.message")+`
		CREATE (m)-[:HAS_ATTACHMENT]->(:SkeinAttachment {collection: $collection, id: row.id, name: row.name, type: row.type, size: row.size})`)
}

// mentioned is true while some message names person p.
const mentioned = `EXISTS { (p)-[:SENT|TO|CC|BCC]-(:SkeinMessage) }`

func (w *writer) putPeople(ctx context.Context) error {
	writes, replaced := w.contents()
	former, err := w.dropMentions(ctx, replaced)
	if err != nil {
		return err
	}
	if err := w.addMentions(ctx, writes); err != nil {
		return err
	}
	_, err = forEach(ctx, w, former, seek("p", "SkeinPerson", "row")+`WHERE NOT `+mentioned+` DETACH DELETE p`)
	return err
}

// dropMentions deletes the messages' edges to people, and returns those people's ids.
func (w *writer) dropMentions(ctx context.Context, messages []string) ([]string, error) {
	if len(messages) == 0 {
		return nil, nil
	}
	rows, err := w.query(ctx, `UNWIND $ids AS id`+seek("m", "SkeinMessage", "id")+`
		MATCH (m)-[edge:SENT|TO|CC|BCC]-(p:SkeinPerson) DELETE edge RETURN DISTINCT p.id`, fields{"ids": messages})
	return each(rows, func(r row) string { return r.text(0) }), err
}

func (w *writer) addMentions(ctx context.Context, writes []model.Write) error {
	people, edges := map[model.ID]fields{}, map[model.Role][][]string{}
	for _, write := range writes {
		for _, p := range write.Content.People {
			if people[p.ID] == nil {
				people[p.ID] = fields{"id": p.ID.String(), "address": orNull(p.Address.Address)}
			}
			if people[p.ID]["name"] == nil {
				people[p.ID]["name"] = orNull(p.Name)
			}
			edges[p.Role] = append(edges[p.Role], []string{write.ID.String(), p.ID.String()})
		}
	}
	if _, err := forEach(ctx, w, slices.Collect(maps.Values(people)), `
		MERGE (p:SkeinPerson {collection: $collection, id: row.id}) ON CREATE SET p.address = row.address
		WITH p, row WHERE p.name IS NULL SET p.name = row.name`); err != nil {
		return err
	}
	for role, pattern := range map[model.Role]string{
		model.Sent: "(p)-[:SENT]->(m)", model.To: "(m)-[:TO]->(p)", model.Cc: "(m)-[:CC]->(p)", model.Bcc: "(m)-[:BCC]->(p)",
	} {
		if err := forAll(ctx, w, edges[role], seek("m", "SkeinMessage", "row[0]")+seek("p", "SkeinPerson", "row[1]")+`CREATE `+pattern); err != nil {
			return err
		}
	}
	return nil
}
