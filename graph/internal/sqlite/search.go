package sqlite

import (
	"context"
	"database/sql"

	"github.com/skein/skein/internal/store"
)

func (c *collection) Match(ctx context.Context, q store.MatchQuery) ([]store.Match, error) {
	h, within, err := c.passing(ctx, q.Filter)
	if err != nil {
		return nil, err
	}
	match := c.matchTerms
	if q.Vector != nil {
		match = c.matchVector
	}
	owners, err := match(ctx, h, q, within)
	if err != nil || len(owners) == 0 {
		return nil, err
	}
	// The filter is applied again, since a write may have given a number to another message meanwhile.
	// That can do no harm to the wording, which is the costly part. It is needed only to choose a file's message.
	where, args := filter(q.Filter, c.args("owners", numberList(owners)))
	q.Filter.Wording = store.Wording{}
	again, args := filter(q.Filter, args)
	return collect(ctx, c.db, `
		SELECT m.id, m.thread FROM json_each(:owners) best CROSS JOIN message m ON m.n = iif(best.value > 0, best.value, (
			SELECT m.n FROM attachment a CROSS JOIN message m ON m.n = a.message
			WHERE a.file = -best.value`+where+` ORDER BY m.date, m.id LIMIT 1))
		WHERE m.collection = `+thisCollection+again+` GROUP BY m.n ORDER BY min(best.key)`,
		args, func(rows *sql.Rows, m *store.Match) error { return rows.Scan(&m.Message, &m.Thread) })
}
