package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"math"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

func (r reader) Tasks(ctx context.Context, q store.TaskQuery) ([]store.DatedTask, error) {
	query, args := r.selectTasks(q)
	return collect(ctx, r.db, query, args, func(rows *sql.Rows, t *store.DatedTask) error {
		var owedBy, owedTo []byte
		err := rows.Scan(&t.ID, &t.Message, &t.Thread, (*micros)(&t.Date), &t.Status, &t.AnsweredBy,
			&t.Kind, (*micros)(&t.Due), &t.DueWords, &owedBy, &owedTo, &t.Text)
		if err != nil {
			return err
		}
		return errors.Join(json.Unmarshal(owedBy, &t.OwedBy), json.Unmarshal(owedTo, &t.OwedTo))
	})
}

// selectTasks starts from the condition that commonly selects fewest, and tests the others on each task.
func (r reader) selectTasks(q store.TaskQuery) (string, []any) {
	endDate := int64(math.MaxInt64)
	var endID model.ID
	if q.Resume != nil {
		endDate = q.Resume.Date.UnixMicro()
		endID = q.Resume.ID
	}
	where, args := filter(q.Within, r.args(
		"ids", idList(q.IDs), "messages", idList(q.Messages), "threads", idList(q.Threads), "people", idList(q.People),
		"entity", blob(q.Entity), "statuses", wordList(q.WantedStatuses()),
		"endDate", endDate, "endID", endID[:], "limit", cmp.Or(q.Limit, -1)))
	wanted := taskConditions(q) + where

	const (
		columns = `SELECT t.id, m.id, t.thread, t.date, t.status, t.answered_by, t.kind, t.due, t.due_words,
			t.owed_by, t.owed_to, t.text FROM `
		withMessage = " CROSS JOIN message m ON m.n = t.message"
		withTasks   = " CROSS JOIN task t INDEXED BY task_by_message ON t.message = m.n"
	)
	latest := func(row string) string {
		return " ORDER BY " + row + ".date DESC, " + row + ".id DESC " + limit(":limit")
	}
	// merged takes the latest tasks for each status s and each row k of keys, in the order of an index on row.
	merged := func(keys, from, row, match string) string {
		return columns + "task t" + withMessage + ` WHERE t.n IN (
			SELECT found.n FROM ` + keys + ` json_each(:statuses) s CROSS JOIN task found ON found.n IN (
				SELECT t.n FROM ` + from + withMessage + " WHERE " + match + row + ".collection = " + thisCollection + `
				AND ` + row + ".status = s.value AND (" + row + ".date, " + row + `.id) < (:endDate, :endID)
				AND ` + wanted + latest(row) + "))" + latest("t")
	}
	switch {
	case len(q.IDs) > 0:
		return columns + "task t INDEXED BY task_by_id" + withMessage +
			" WHERE t.collection = " + thisCollection + " AND t.id IN " + listed(":ids") + " AND " + wanted + latest("t"), args
	case len(q.Messages) > 0:
		return columns + "message m INDEXED BY message_by_id" + withTasks +
			" WHERE m.collection = " + thisCollection + " AND m.id IN " + listed(":messages") + " AND " + wanted + latest("t"), args
	case len(q.Threads) > 0:
		const from = "task t INDEXED BY task_by_thread"
		return merged("json_each(:threads) k CROSS JOIN", from, "t", "t.thread = unhex(k.value) AND "), args
	case q.Entity != model.None:
		return columns + "mention x INDEXED BY mention_by_date CROSS JOIN message m ON m.n = x.message" + withTasks +
			" WHERE x.entity = " + thisEntity + " AND x.date <= :endDate AND " + wanted +
			" ORDER BY x.date DESC, t.id DESC " + limit(":limit"), args
	case len(q.People) > 0:
		const from = "task_party p INDEXED BY task_party_by_person CROSS JOIN task t ON t.n = p.task"
		return merged("json_each(:people) k CROSS JOIN", from, "p", "p.person = unhex(k.value) AND "), args
	}
	return merged("", "task t INDEXED BY task_by_status", "t", ""), args
}

// taskConditions tests task t of message m. The plus signs keep SQLite from making its plan by these tests.
func taskConditions(q store.TaskQuery) string {
	conditions := "+t.status IN (SELECT value FROM json_each(:statuses)) AND (+t.date, +t.id) < (:endDate, :endID)"
	if len(q.Messages) > 0 {
		conditions += " AND +m.id IN " + listed(":messages")
	}
	if len(q.Threads) > 0 {
		conditions += " AND +t.thread IN " + listed(":threads")
	}
	if len(q.People) > 0 {
		conditions += " AND (SELECT 1 FROM task_party WHERE task = t.n AND +person IN " + listed(":people") + ")"
	}
	if q.Entity != model.None {
		conditions += " AND (SELECT 1 FROM mention WHERE message = t.message AND entity = " + thisEntity + ")"
	}
	return conditions
}
