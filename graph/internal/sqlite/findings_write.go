package sqlite

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/skein/skein/internal/base/model"
)

// writeFindings runs once the messages are in their places. Members, and the mentions of memories, are
// not kept: they are only drawn, for those who query a graph themselves.
func (w *writer) writeFindings(c *model.Changeset) {
	w.followMessages(c)
	for _, f := range c.Findings {
		message, stored := w.messageNumber(f.Message)
		if !stored {
			continue
		}
		w.dropFindings(message)
		for _, m := range f.Mentions {
			w.exec("INSERT INTO mention SELECT n, ?, thread, date, id FROM message WHERE n = ?", w.entityNumber(m.Entity), message)
		}
		if len(f.Mentions) > 0 {
			w.countMentions(message, 1)
		}
		for _, t := range f.Tasks {
			w.createTask(message, t)
		}
	}
	for id, state := range c.TaskStates {
		const update = "UPDATE task SET status = ?, answered_by = ? WHERE collection = ? AND id = ? RETURNING n"
		for _, task := range w.numbers(update, state.Status, blob(state.AnsweredBy), w.n, blob(id)) {
			w.exec("UPDATE task_party SET status = ? WHERE task = ?", state.Status, task)
		}
	}
	if len(w.formerEntities) > 0 {
		w.exec("DELETE FROM entity WHERE n IN (SELECT value FROM json_each(?)) AND messages = 0", numberList(w.formerEntities))
	}
}

// entityNumber creates the entity if it is new.
func (w *writer) entityNumber(e model.Entity) (n int64) {
	if w.scan([]any{&n}, "SELECT n FROM entity WHERE collection = ? AND id = ?", w.n, blob(e.ID)) {
		return n
	}
	return w.insert("INSERT INTO entity (collection, id, kind, name) VALUES (?, ?, ?, ?)", w.n, blob(e.ID), e.Kind, e.Name)
}

// countMentions adds a message's stored mentions to their entities' counters, or takes them off if sign is -1.
func (w *writer) countMentions(message int64, sign int) {
	w.exec(`UPDATE entity SET messages = messages + ?2, threads = threads + ?2 * NOT EXISTS (
			SELECT 1 FROM mention own CROSS JOIN mention other INDEXED BY mention_by_thread
			WHERE own.message = ?1 AND own.entity = entity.n
			AND other.entity = own.entity AND other.thread = own.thread AND other.message != own.message)
		WHERE n IN (SELECT entity FROM mention WHERE message = ?1)`, message, sign)
}

func (w *writer) createTask(message int64, t model.Task) {
	task := w.insert(`
		INSERT INTO task (collection, message, thread, date, id, status, answered_by, kind, due, due_words, owed_by, owed_to, text)
		SELECT collection, n, thread, date, ?, ?, ?, ?, ?, ?, ?, ?, ? FROM message WHERE n = ?`,
		blob(t.ID), t.Status, blob(t.AnsweredBy), t.Kind, t.Due.UnixMicro(), t.DueWords,
		w.sortedIDs(t.OwedBy), w.sortedIDs(t.OwedTo), t.Text, message)
	for _, person := range slices.Concat(t.OwedBy, t.OwedTo) {
		w.exec("INSERT OR IGNORE INTO task_party SELECT n, ?, collection, status, date, id FROM task WHERE n = ?", blob(person), task)
	}
}

// sortedIDs returns distinct ids as JSON.
func (w *writer) sortedIDs(ids []model.ID) string {
	list, err := json.Marshal(slices.Compact(slices.SortedFunc(slices.Values(ids), model.CompareIDs)))
	w.err = cmp.Or(w.err, err)
	return string(list)
}

// dropFindings deletes a message's mentions and tasks, and notes the entities.
func (w *writer) dropFindings(message int64) {
	const hasAny = "SELECT 1 FROM mention WHERE message = ?1 UNION ALL SELECT 1 FROM task WHERE message = ?1 LIMIT 1"
	if !w.scan([]any{new(int)}, hasAny, message) {
		return
	}
	w.countMentions(message, -1)
	w.formerEntities = append(w.formerEntities, w.numbers("DELETE FROM mention WHERE message = ? RETURNING entity", message)...)
	w.exec("DELETE FROM task_party WHERE task IN (SELECT n FROM task WHERE message = ?)", message)
	w.exec("DELETE FROM task WHERE message = ?", message)
}

// findingsLag is true if the findings of message x have another thread or date than it has.
const findingsLag = `(EXISTS (SELECT 1 FROM mention WHERE message = x.n AND (thread != x.thread OR date != x.date))
	OR EXISTS (SELECT 1 FROM task WHERE message = x.n AND (thread != x.thread OR date != x.date)))`

// followMessages gives findings the thread and date that the changeset gave their message.
func (w *writer) followMessages(c *model.Changeset) {
	var changed []model.ID
	for _, m := range c.Moves {
		changed = append(changed, m.ID)
	}
	for _, m := range c.Writes {
		if m.Content == nil {
			changed = append(changed, m.ID)
		}
	}
	if len(changed) == 0 {
		return
	}
	lagging := "SELECT n FROM message x WHERE collection = ? AND id IN " + listed("?") + " AND " + findingsLag
	const follow = " SET (thread, date) = (SELECT thread, date FROM message WHERE n = ?1) WHERE message = ?1"
	for _, message := range w.numbers(lagging, w.n, idList(changed)) {
		w.countMentions(message, -1)
		w.exec("UPDATE mention"+follow, message)
		w.countMentions(message, 1)
		w.exec("UPDATE task"+follow, message)
		w.exec(`UPDATE task_party SET date = (SELECT date FROM message WHERE n = ?1)
			WHERE task IN (SELECT n FROM task WHERE message = ?1)`, message)
	}
}
