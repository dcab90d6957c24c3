package sqlite

import (
	"cmp"
	"context"
	"database/sql"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// A person is a row that the writer has known in this transaction.
type person struct {
	n          int64
	rankedName string
}

// mention links a message to one of its people, whom it creates or renames as needed.
func (w *writer) mention(message int64, p model.Participant) {
	offered := p.RankedName()
	row, known := w.people[p.ID]
	if !known {
		const find = "SELECT n, ranked_name FROM person WHERE collection = ? AND id = ?"
		known = w.scan([]any{&row.n, &row.rankedName}, find, w.n, blob(p.ID))
	}
	if !known {
		row.rankedName = offered
		row.n = w.insert("INSERT INTO person (collection, id, address, ranked_name) VALUES (?, ?, ?, ?)",
			w.n, blob(p.ID), p.Address.Address, offered)
	}
	if offered > row.rankedName {
		row.rankedName = offered
		w.exec("UPDATE person SET ranked_name = ? WHERE n = ?", offered, row.n)
	}
	w.people[p.ID] = row
	w.exec("INSERT INTO participant (message, role, person, ranked_name) VALUES (?, ?, ?, ?)",
		message, string(p.Role), row.n, offered)
}

// unmention deletes a message's edges to people, and notes whose name it gave.
func (w *writer) unmention(message int64) {
	renamed := w.numbers(`SELECT p.n FROM participant x CROSS JOIN person p ON p.n = x.person
		WHERE x.message = ? AND x.ranked_name = p.ranked_name AND p.ranked_name <> ''`, message)
	w.renamedPeople = append(w.renamedPeople, renamed...)
	w.formerPeople = append(w.formerPeople, w.numbers("DELETE FROM participant WHERE message = ? RETURNING person", message)...)
}

// chooseNames is a statement that names people afresh from their messages.
const chooseNames = `UPDATE person SET ranked_name =
	(SELECT coalesce(max(ranked_name), '') FROM participant WHERE person = person.n)`

func (w *writer) rename() {
	if len(w.renamedPeople) > 0 {
		w.exec(chooseNames+" WHERE n IN (SELECT value FROM json_each(?))", numberList(w.renamedPeople))
	}
}

func (w *writer) dropUnmentioned() {
	if len(w.formerPeople) > 0 {
		w.exec(`DELETE FROM person WHERE n IN (SELECT value FROM json_each(?))
			AND NOT EXISTS (SELECT 1 FROM participant WHERE person = person.n)`, numberList(w.formerPeople))
	}
}

func (r reader) People(ctx context.Context, q store.PeopleQuery) ([]store.Presence, error) {
	where, args := filter(q.Filter,
		r.args("ids", idList(q.IDs), "limit", cmp.Or(q.Limit, -1), "named", q.Filter.IsZero(), "sent", string(model.Sent)))
	// The mentions x are reached from the side that selects fewer, and messages are read only for a filter.
	from := "person p CROSS JOIN participant x ON x.person = p.n"
	switch {
	case where != "" && len(q.IDs) == 0:
		from = `message m CROSS JOIN participant x ON x.message = m.n
			AND m.collection = ` + thisCollection + " CROSS JOIN person p ON p.n = x.person"
	case where != "":
		from += " CROSS JOIN message m ON m.n = x.message"
	}
	if len(q.IDs) > 0 {
		where += " AND p.id IN " + listed(":ids")
	}
	return collect(ctx, r.db, `
		SELECT p.id, p.address, iif(:named, p.ranked_name, ''), count(DISTINCT x.message) AS messages, sum(x.role = :sent)
		FROM `+from+` WHERE p.collection = `+thisCollection+where+` GROUP BY p.id ORDER BY messages DESC, p.id `+limit(":limit"),
		args,
		func(rows *sql.Rows, p *store.Presence) error {
			var rankedName string
			err := rows.Scan(&p.ID, &p.Address.Address, &rankedName, &p.Messages, &p.Sent)
			p.Name = model.NameIn(rankedName)
			return err
		})
}
