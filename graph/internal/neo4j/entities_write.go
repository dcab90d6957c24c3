package neo4j

import (
	"context"
	"fmt"
	"slices"

	"github.com/skein/skein/internal/base/model"
)

// rankBase less any count has ten digits.
const rankBase = 1_999_999_999

// entityRank sorts the entities n of one kind by falling threads and messages, and then by id.
// An entity that only memories mention has no rank, so it is not in the index.
var entityRank = fmt.Sprintf(`CASE WHEN n.message_count > 0
	THEN toString(%[1]d - n.thread_count) + toString(%[1]d - n.message_count) + n.id END`, rankBase)

// mergeEntity finds or creates the entity n that row describes.
const mergeEntity = `MERGE (n:SkeinEntity {collection: $collection, id: row.id})
	ON CREATE SET n.kind = row.kind, n.name = row.name, n.message_count = 0, n.thread_count = 0 `

func entityProperties(e model.Entity) fields {
	return fields{"id": e.ID.String(), "kind": e.Kind, "name": e.Name}
}

// putMentions draws the new mentions of messages, and counts those and the lost ones.
func (w *writer) putMentions(ctx context.Context) error {
	if err := w.countMentions(ctx); err != nil {
		return err
	}
	var unmet []string
	for _, m := range w.newMentions {
		if w.elements[message(m.message)] == "" {
			unmet = append(unmet, m.message.String())
		}
	}
	if err := put(ctx, w, "SkeinMessage", slices.Compact(unmet), seek("n", "SkeinMessage", "row")); err != nil {
		return err
	}
	edges := each(w.newMentions, func(m mention) []any {
		var members any
		if len(m.members) > 0 {
			members = m.members
		}
		from := w.elements[message(m.message)]
		to := w.elements[node{"SkeinEntity", m.entity.ID}]
		return []any{from, to, m.entity.ID.String(), m.thread, m.position, members}
	})
	_, err := unwind(ctx, w, edges, `
		MATCH (m) WHERE elementId(m) = row[0] MATCH (e) WHERE elementId(e) = row[1]
		CREATE (m)-[:MENTIONS {collection: $collection, entity: row[2], thread: row[3], position: row[4], members: row[5]}]->(e)`)
	return err
}

// countMentions creates entities, and sets their counters. It runs after the lost edges have gone and before
// the new ones come, so that any edge which it finds is one that the changeset leaves alone.
func (w *writer) countMentions(ctx context.Context) error {
	entities := map[model.ID]model.Entity{}
	messages := map[model.ID]int{}
	lostThreads := map[[2]string]bool{}
	newThreads := map[[2]string]bool{}
	for _, m := range w.lostMentions {
		entities[m.entity.ID] = m.entity
		messages[m.entity.ID]--
		lostThreads[[2]string{m.entity.ID.String(), m.thread}] = true
		w.formerEntities = append(w.formerEntities, m.entity.ID.String())
	}
	for _, m := range w.newMentions {
		entities[m.entity.ID] = m.entity
		messages[m.entity.ID]++
		newThreads[[2]string{m.entity.ID.String(), m.thread}] = true
	}
	threads, err := w.threadChanges(ctx, lostThreads, newThreads)
	if err != nil {
		return err
	}
	var rows []fields
	for id, e := range entities {
		rows = append(rows, merged(entityProperties(e), fields{"messages": messages[id], "threads": threads[id]}))
	}
	return put(ctx, w, "SkeinEntity", rows, mergeEntity+`
		SET n.message_count = n.message_count + row.messages, n.thread_count = n.thread_count + row.threads
		SET n.rank = `+entityRank)
}

// threadChanges returns how many threads each entity gains, given the pairs of entity and thread that lose and gain a mention.
func (w *writer) threadChanges(ctx context.Context, lost, gained map[[2]string]bool) (map[model.ID]int, error) {
	var pairs [][]any
	for pair := range lost {
		if !gained[pair] {
			pairs = append(pairs, []any{pair[0], pair[1], -1})
		}
	}
	for pair := range gained {
		if !lost[pair] {
			pairs = append(pairs, []any{pair[0], pair[1], 1})
		}
	}
	rows, err := unwind(ctx, w, pairs, `
		WITH row[0] AS entity, row[1] AS thread, row[2] AS change
		WHERE NOT EXISTS {
			MATCH ()-[x:MENTIONS {collection: $collection, entity: entity, thread: thread}]->()
			USING INDEX SEEK x:MENTIONS(collection, entity, thread)
		}
		WITH entity, sum(change) AS threads`+bundled(`entity, threads`))
	changes := make(map[model.ID]int, len(rows))
	for _, r := range rows {
		changes[r.id(0)] = r.number(1)
	}
	return changes, err
}

// putMembers keeps a MEMBER_OF edge as long as some mention names the member. The edge counts those mentions.
func (w *writer) putMembers(ctx context.Context) error {
	changes := map[[2]string]int{}
	count := func(mentions []mention, change int) {
		for _, m := range mentions {
			for _, person := range m.members {
				changes[[2]string{person, m.entity.ID.String()}] += change
			}
		}
	}
	count(w.lostMentions, -1)
	count(w.newMentions, 1)
	var rows [][]any
	for pair, change := range changes {
		if change != 0 {
			rows = append(rows, []any{pair[0], pair[1], change})
		}
	}
	_, err := unwind(ctx, w, rows, seek("p", "SkeinPerson", "row[0]")+seek("e", "SkeinEntity", "row[1]")+`
		MERGE (p)-[member:MEMBER_OF]->(e) SET member.message_count = coalesce(member.message_count, 0) + row[2]
		WITH member WHERE member.message_count <= 0 DELETE member`)
	return err
}

// dropMemoryMentions deletes the MENTIONS edges of the memories that go. [writer.putMemories] does it for the others.
func (w *writer) dropMemoryMentions(ctx context.Context) error {
	rows, err := unwind(ctx, w, idParams(w.DropMemories), seek("m", "SkeinMemory", "row")+`
		MATCH (m)-[x:MENTIONS]->(e:SkeinEntity) DELETE x RETURN DISTINCT e.id`)
	w.noteFormerEntities(rows)
	return err
}

func (w *writer) noteFormerEntities(ids []row) {
	for _, r := range ids {
		w.formerEntities = append(w.formerEntities, r.text(0))
	}
}

func (w *writer) putMemoryMentions(ctx context.Context) error {
	var rows []fields
	for _, m := range w.Memories {
		for _, e := range m.Mentions {
			rows = append(rows, merged(entityProperties(e), fields{"memory": m.ID.String()}))
		}
	}
	_, err := unwind(ctx, w, rows, seek("m", "SkeinMemory", "row.memory")+mergeEntity+`MERGE (m)-[:MENTIONS]->(n)`)
	return err
}

// nothingMentions is true if no message and no memory mentions entity n.
const nothingMentions = `NOT EXISTS { (:SkeinMessage|SkeinMemory)-[:MENTIONS]->(n) }`

func (w *writer) dropEntities(ctx context.Context) error {
	slices.Sort(w.formerEntities)
	_, err := unwind(ctx, w, slices.Compact(w.formerEntities),
		seek("n", "SkeinEntity", "row")+`WHERE n.message_count = 0 AND `+nothingMentions+` DETACH DELETE n`)
	return err
}
