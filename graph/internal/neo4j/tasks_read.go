package neo4j

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

func (c *collection) Tasks(ctx context.Context, q store.TaskQuery) ([]store.DatedTask, error) {
	params := merged(findingsParams(q.Within, q.Limit), fields{
		"ids": distinct(q.IDs), "messages": distinct(q.Messages), "threads": distinct(q.Threads), "people": distinct(q.People),
		"entity": idParam(q.Entity), "statuses": model.Union(q.WantedStatuses(), nil),
	})
	// In a map, these do not make the server plan again for each length of string.
	params["past"] = fields{"task": pastAll, "date": pastAll}
	if q.Resume != nil {
		params["past"] = fields{"task": position(q.Resume.Date, q.Resume.ID), "date": position(q.Resume.Date, uuid.Max) + "+"}
	}
	rows, err := c.consistentQuery(ctx, matchTasks(q)+bundled(`t.message, t.thread, t.date, t.id, t.kind, t.text,
		t.due, t.due_words, t.status, t.answered_by, t.owed_by, t.owed_to`), params)
	if err != nil {
		return nil, fmt.Errorf("read tasks: %w", err)
	}
	tasks := each(rows, readTask)
	slices.SortFunc(tasks, func(a, b store.DatedTask) int { return cmp.Or(b.Date.Compare(a.Date), model.CompareIDs(b.ID, a.ID)) })
	tasks = slices.CompactFunc(tasks, func(a, b store.DatedTask) bool { return a.ID == b.ID })
	return firstOf(tasks, q.Limit), nil
}

func readTask(r row) store.DatedTask {
	people := func(i int) []model.ID { return each(r.list(i), func(id any) model.ID { return row{id}.id(0) }) }
	task := model.Task{
		ID: r.id(3), Message: r.id(0), Kind: r.text(4), Text: r.text(5), Due: r.time(6), DueWords: r.text(7),
		TaskState: model.TaskState{Status: r.text(8), AnsweredBy: r.id(9)}, OwedBy: people(10), OwedTo: people(11),
	}
	return store.DatedTask{Task: task, Thread: r.id(1), Date: r.time(2)}
}

// taskConditions is true if task t meets all of q but its IDs. It has only the tests that
// q needs, since each one that follows an edge takes the server long to plan.
func taskConditions(q store.TaskQuery) string {
	conditions := ` t.status IN $statuses AND t.position < $past.task
		AND (size($messages) = 0 OR t.message IN $messages) AND (size($threads) = 0 OR t.thread IN $threads)
		AND (size($people) = 0 OR any(person IN t.owed_by + t.owed_to WHERE person IN $people)) `
	if q.Entity != model.None && len(q.IDs)+len(q.Messages)+len(q.Threads) > 0 {
		conditions += `AND $entity IN [(t)-[:DERIVED_FROM]->()-[:MENTIONS]->(e:SkeinEntity) | e.id] `
	}
	if !q.Within.IsZero() {
		conditions += `AND EXISTS { (t)-[:DERIVED_FROM]->(source:SkeinMessage) WHERE ` + isWithin("source") + `} `
	}
	return conditions
}

// matchTasks matches tasks t, from the condition that commonly selects fewest. They include the
// answer, in any order and perhaps twice: an index has each status, thread and person apart.
func matchTasks(q store.TaskQuery) string {
	wanted := taskConditions(q)
	const (
		ofMessage = ` MATCH (t:SkeinTask)-[:DERIVED_FROM]->(m) WHERE`
		latest    = `WITH t ORDER BY t.position DESC LIMIT $limit`
	)
	switch {
	case len(q.IDs) > 0:
		return `UNWIND $ids AS id` + seek("t", "SkeinTask", "id") + `WHERE` + wanted + latest
	case len(q.Messages) > 0:
		return `UNWIND $messages AS id` + seek("m", "SkeinMessage", "id") + `WITH m` + ofMessage + wanted + latest
	case len(q.Threads) > 0:
		return `UNWIND $threads AS thread UNWIND $statuses AS status CALL (thread, status) {
			MATCH (t:SkeinTask {collection: $collection, thread: thread, status: status})
			USING INDEX SEEK t:SkeinTask(collection, thread, status, position) WHERE t.position < $past.task
			WITH t ORDER BY t.collection DESC, t.thread DESC, t.status DESC, t.position DESC WHERE` + wanted + `
			RETURN t LIMIT $limit }`
	case q.Entity != model.None:
		// The index orders the tasks of one date by their messages' ids, and not by their own. So this
		// first finds the date at which the limit is reached, and then takes all tasks back to that date.
		mentions := mentionsOf("$entity") + `AND x.position < $past.date `
		return `CALL () {` + mentions + `WITH m, x` + newestMention + ofMessage + wanted + `
				WITH x LIMIT $limit RETURN min(x.position) AS last }
			WITH ` + datePart("last") + ` AS earliest` + mentions + `AND x.position >= earliest
			WITH m` + ofMessage + wanted
	case len(q.People) > 0:
		return `UNWIND $people AS party UNWIND $statuses AS status CALL (party, status) {` +
			tasksOfPerson("OWED_BY", wanted) + ` UNION ALL ` + tasksOfPerson("OWED_TO", wanted) + `}`
	}
	return `UNWIND $statuses AS status CALL (status) {
		MATCH (t:SkeinTask {collection: $collection, status: status})
		USING INDEX SEEK t:SkeinTask(collection, status, position) WHERE t.position < $past.task
		WITH t ORDER BY t.collection DESC, t.status DESC, t.position DESC WHERE` + wanted + `
		RETURN t LIMIT $limit }`
}

func tasksOfPerson(kind, wanted string) string {
	return `
		MATCH (t)-[x:` + kind + ` {collection: $collection, person: party, status: status}]->()
		USING INDEX SEEK x:` + kind + `(collection, person, status, position) WHERE x.position < $past.task
		WITH t, x ORDER BY x.collection DESC, x.person DESC, x.status DESC, x.position DESC WHERE` + wanted + `
		RETURN t LIMIT $limit `
}
