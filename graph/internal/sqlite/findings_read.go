package sqlite

import (
	"cmp"
	"context"
	"database/sql"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

func (r reader) Entities(ctx context.Context, q store.EntityQuery) ([]store.EntityPresence, error) {
	query, args := selectEntities(q, r.args(
		"ids", idList(q.IDs), "kinds", wordList(q.Kinds()), "contains", q.Contains, "least", q.MinMessages,
		"limit", cmp.Or(q.Limit, -1)))
	return collect(ctx, r.db, query, args, func(rows *sql.Rows, e *store.EntityPresence) error {
		return rows.Scan(&e.ID, &e.Kind, &e.Name, &e.Messages, &e.Threads, (*micros)(&e.Latest))
	})
}

// selectEntities returns the query for q, and args with those of its filter.
func selectEntities(q store.EntityQuery, args []any) (string, []any) {
	wanted := "e.collection = " + thisCollection + " AND +e.kind IN (SELECT value FROM json_each(:kinds))"
	if q.Contains != "" {
		wanted += " AND instr(lower(e.name), lower(:contains)) > 0"
	}
	if len(q.IDs) > 0 {
		wanted += " AND e.id IN " + listed(":ids")
	}
	best := " ORDER BY threads DESC, messages DESC, e.id " + limit(":limit")

	if q.Within.IsZero() {
		wanted += " AND messages >= :least"
		if len(q.IDs) == 0 {
			// The best of each kind come from the index, short of the many at its end that have too few messages.
			wanted = `e.n IN (SELECT found.n FROM json_each(:kinds) k CROSS JOIN entity found ON found.n IN (
				SELECT n FROM entity e INDEXED BY entity_by_rank
				WHERE e.kind = k.value AND (threads, messages) >= (1, :least) AND ` + wanted + best + "))"
		}
		return `SELECT e.id, e.kind, e.name, messages, threads, (SELECT max(date) FROM mention WHERE entity = e.n)
			FROM entity e WHERE ` + wanted + best, args
	}

	// The counters include messages outside the view, so its own are counted, from the side that selects fewer.
	var from, where string
	if len(q.IDs) > 0 {
		from = "entity e CROSS JOIN mention x ON x.entity = e.n CROSS JOIN message m ON m.n = x.message"
		where, args = filter(q.Within, args)
	} else {
		var passing string
		passing, args = allPassing(q.Within, args)
		from = "(SELECT m.n" + passing + ") seen CROSS JOIN mention x ON x.message = seen.n CROSS JOIN entity e ON e.n = x.entity"
	}
	return `SELECT id, kind, name, messages, threads, latest FROM (
		SELECT e.id, e.kind, e.name, count(*) AS messages, count(DISTINCT x.thread) AS threads, max(x.date) AS latest
		FROM ` + from + " WHERE " + wanted + where + " GROUP BY e.n) e WHERE messages >= :least" + best, args
}

// thisEntity is the number of the entity whose id is in the parameter of that name.
const thisEntity = "(SELECT n FROM entity WHERE collection = " + thisCollection + " AND id = :entity)"

func (r reader) Mentions(ctx context.Context, q store.MentionQuery) ([]store.Mentioned, error) {
	query, args := selectMentions(q, r.args("entity", blob(q.Entity), "messages", idList(q.Messages), "limit", cmp.Or(q.Limit, -1)))
	return collect(ctx, r.db, query, args, func(rows *sql.Rows, m *store.Mentioned) error {
		return rows.Scan(&m.Message, &m.Thread, (*micros)(&m.Date), &m.Entity.ID, &m.Entity.Kind, &m.Entity.Name)
	})
}

// selectMentions returns the query for q, and args with those of its filter.
func selectMentions(q store.MentionQuery, args []any) (string, []any) {
	from := "mention x INDEXED BY mention_by_date CROSS JOIN message m ON m.n = x.message"
	wanted := "x.entity = " + thisEntity
	order := "x.date DESC, x.id DESC"
	if q.Entity == model.None {
		from = "message m INDEXED BY message_by_id CROSS JOIN mention x ON x.message = m.n"
		wanted = "m.collection = " + thisCollection + " AND m.id IN " + listed(":messages")
		order += ", e.id"
	}
	where, args := filter(q.Within, args)
	return "SELECT x.id, x.thread, x.date, e.id, e.kind, e.name FROM " + from + " CROSS JOIN entity e ON e.n = x.entity WHERE " +
		wanted + where + " ORDER BY " + order + " " + limit(":limit"), args
}
