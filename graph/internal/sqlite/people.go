package sqlite

import (
	"cmp"
	"context"
	"database/sql"

	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/store"
)

// A person is a row that the writer has seen in this transaction.
type person struct {
	n    int64
	name string
}

// person returns the row number of a participant's person, creating or naming it.
func (w *writer) person(p model.Participant) int64 {
	row, seen := w.people[p.ID]
	if !seen && !w.scan([]any{&row.n, &row.name}, "SELECT n, name FROM person WHERE collection = ? AND id = ?", w.n, blob(p.ID)) {
		row.name = p.Name
		row.n = w.insert("INSERT INTO person (collection, id, address, name) VALUES (?, ?, ?, ?)", w.n, blob(p.ID), p.Address.Address, p.Name)
	}
	if row.name == "" && p.Name != "" {
		row.name = p.Name
		w.exec("UPDATE person SET name = ? WHERE n = ?", p.Name, row.n)
	}
	w.people[p.ID] = row
	return row.n
}

func (w *writer) dropUnmentioned() {
	if len(w.formerPeople) > 0 {
		w.exec(`DELETE FROM person WHERE n IN (SELECT value FROM json_each(?))
			AND NOT EXISTS (SELECT 1 FROM participant WHERE person = person.n)`, numberList(w.formerPeople))
	}
}

func (r reader) People(ctx context.Context, q store.PeopleQuery) ([]store.Presence, error) {
	where, args := filter(q.Filter, r.args("ids", idList(q.IDs), "limit", cmp.Or(q.Limit, -1), "named", q.Filter.IsZero(), "sent", string(model.Sent)))
	// The mentions x are reached from the side that selects fewer, and messages are read only for a filter.
	from := "person p CROSS JOIN participant x ON x.person = p.n"
	switch {
	case where != "" && len(q.IDs) == 0:
		from = "message m CROSS JOIN participant x ON x.message = m.n AND m.collection = " + here + " CROSS JOIN person p ON p.n = x.person"
	case where != "":
		from += " CROSS JOIN message m ON m.n = x.message"
	}
	if len(q.IDs) > 0 {
		where += " AND p.id IN " + listed(":ids")
	}
	return collect(ctx, r.db, `
		SELECT p.id, p.address, iif(:named, p.name, ''), count(DISTINCT x.message) AS messages, sum(x.role = :sent)
		FROM `+from+` WHERE p.collection = `+here+where+` GROUP BY p.id ORDER BY messages DESC, p.id `+limit(":limit"), args,
		func(rows *sql.Rows, p *store.Presence) error {
			return rows.Scan(&p.ID, &p.Address.Address, &p.Name, &p.Messages, &p.Sent)
		})
}
