package neo4j

import (
	"context"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
)

// A mention is a MENTIONS edge from a message. It has copies of its entity's id and of its message's thread and
// position, so that indexes on the edges can find an entity's newest mentions, and those in one thread.
type mention struct {
	message          model.ID
	entity           model.Entity
	thread, position string
	members          []string
}

// mentionColumns describe the edge x from message m to entity e.
const mentionColumns = `[m.id, e.id, x.thread, x.position, x.members]`

func readMention(r row) mention {
	return mention{message: r.id(0), entity: model.Entity{ID: r.id(1)}, thread: r.text(2), position: r.text(3), members: r.texts(4)}
}

// dropFindings deletes those of the messages that go, or get new content or new findings.
func (w *writer) dropFindings(ctx context.Context) error {
	_, replaced := w.contents()
	for _, f := range w.Findings {
		replaced = append(replaced, f.Message.String())
	}
	rows, err := unwind(ctx, w, replaced, seek("m", "SkeinMessage", "row")+`
		CALL (m) { MATCH (t:SkeinTask)-[:DERIVED_FROM]->(m) DETACH DELETE t }
		MATCH (m)-[x:MENTIONS]->(e:SkeinEntity) WITH x, `+mentionColumns+` AS lost
		DELETE x RETURN collect(lost) AS bundle`)
	w.lostMentions = append(w.lostMentions, each(rows, readMention)...)
	return err
}

// followMessages gives findings the thread and date that the changeset gives their message.
// A mention is drawn anew, since it may change its entity's count of threads.
func (w *writer) followMessages(ctx context.Context) error {
	threads := map[model.ID]string{}
	for _, m := range w.Moves {
		threads[m.ID] = m.Thread.String()
	}
	for _, m := range w.Writes {
		if m.Content == nil {
			threads[m.ID] = m.Thread.String()
		}
	}
	var changed [][]string
	for id, thread := range threads {
		changed = append(changed, []string{id.String(), thread})
	}
	rows, err := unwind(ctx, w, changed, seek("m", "SkeinMessage", "row[0]")+`
		WITH m, row[1] AS thread
		CALL (m, thread) {
			MATCH (t:SkeinTask)-[:DERIVED_FROM]->(m) WITH t, `+taskPosition+` AS position
			WHERE t.thread <> thread OR t.position <> position
			SET t.thread = thread, t.position = position, t.date = m.date
			WITH t MATCH (t)-[owed:OWED_BY|OWED_TO]->(:SkeinPerson) SET owed.position = t.position
		}
		MATCH (m)-[x:MENTIONS]->(e:SkeinEntity) WHERE x.thread <> thread OR x.position <> m.position
		WITH x, `+mentionColumns+` AS lost, m.position AS position
		DELETE x RETURN lost, position`)
	for _, r := range rows {
		moved := readMention(r.list(0))
		w.lostMentions = append(w.lostMentions, moved)
		moved.thread = threads[moved.message]
		moved.position = r.text(1)
		w.newMentions = append(w.newMentions, moved)
	}
	return err
}

// putFindings creates the tasks, and notes the mentions for [writer.putMentions]. Messages must be in their threads.
func (w *writer) putFindings(ctx context.Context) error {
	rows, err := unwind(ctx, w, each(w.Findings, func(f model.Findings) string { return f.Message.String() }),
		seek("m", "SkeinMessage", "row")+bundled(`m.id, `+threadID+`, m.position, m.date, elementId(m)`))
	if err != nil {
		return err
	}
	stored := map[model.ID]row{}
	for _, r := range rows {
		stored[r.id(0)] = r
		w.elements[message(r.id(0))] = r.text(4)
	}
	var tasks []fields
	for _, f := range w.Findings {
		r, isStored := stored[f.Message]
		if !isStored {
			continue
		}
		for _, m := range f.Mentions {
			w.newMentions = append(w.newMentions,
				mention{message: f.Message, entity: m.Entity, thread: r.text(1), position: r.text(2), members: distinct(m.Members)})
		}
		for _, t := range f.Tasks {
			place := fields{"message": r.text(4), "thread": r.text(1), "position": position(r.time(3), t.ID)}
			tasks = append(tasks, merged(taskProperties(t), place))
		}
	}
	_, err = unwind(ctx, w, tasks, createTask)
	return err
}

func distinct(ids []model.ID) []string { return idParams(model.Distinct(slices.Clone(ids))) }

func taskProperties(t model.Task) fields {
	return fields{
		"id": t.ID.String(), "kind": t.Kind, "text": t.Text, "due": timeParam(t.Due), "due_words": orNull(t.DueWords),
		"status": t.Status, "answered_by": idParam(t.AnsweredBy), "owed_by": distinct(t.OwedBy), "owed_to": distinct(t.OwedTo),
	}
}

// datePart is the part of a [position] before its id.
func datePart(position string) string { return `left(` + position + `, size(` + position + `) - 36)` }

// taskPosition is the [position] of task t, by the date of its message m.
var taskPosition = datePart("m.position") + ` + t.id`

var createTask = `
	MATCH (m) WHERE elementId(m) = row.message
	CREATE (t:SkeinTask {
		collection: $collection, id: row.id, kind: row.kind, text: row.text, due: row.due, due_words: row.due_words,
		status: row.status, answered_by: row.answered_by, owed_by: row.owed_by, owed_to: row.owed_to,
		message: m.id, date: m.date, thread: row.thread, position: row.position})-[:DERIVED_FROM]->(m)
	WITH t, row` + createOwed("OWED_BY") + createOwed("OWED_TO")

// createOwed draws task t's edges of one kind. Their properties are for the index that lists a person's tasks.
func createOwed(kind string) string {
	return `
	CALL (t, row) {
		UNWIND row.` + strings.ToLower(kind) + ` AS id` + seek("p", "SkeinPerson", "id") + `
		CREATE (t)-[:` + kind + ` {collection: $collection, person: id, status: row.status, position: row.position}]->(p)
	}`
}

func (w *writer) putTaskStates(ctx context.Context) error {
	var states []fields
	for id, state := range w.TaskStates {
		states = append(states, fields{"id": id.String(), "status": state.Status, "answered_by": idParam(state.AnsweredBy)})
	}
	_, err := unwind(ctx, w, states, seek("t", "SkeinTask", "row.id")+`
		SET t.status = row.status, t.answered_by = row.answered_by
		WITH t MATCH (t)-[owed:OWED_BY|OWED_TO]->(:SkeinPerson) SET owed.status = t.status`)
	return err
}
