package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"slices"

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
	where, args := filter(q.Filter, c.args("owners", numberList(owners)))
	return collect(ctx, c.db, `
		SELECT m.id, m.thread FROM json_each(:owners) best CROSS JOIN message m ON m.n = iif(best.value > 0, best.value, (
			SELECT m.n FROM attachment a CROSS JOIN message m ON m.n = a.message WHERE a.file = -best.value`+where+` ORDER BY m.date, m.id LIMIT 1))
		WHERE m.collection = `+here+where+` GROUP BY m.n ORDER BY min(best.key)`,
		args, func(rows *sql.Rows, m *store.Match) error { return rows.Scan(&m.Message, &m.Thread) })
}

// A podium keeps the best of what it is offered. Of equal scores, the later owner wins.
type podium struct {
	places  int
	entries []entry
	// last is the worst entry that had a place at the latest trim, once all were taken.
	last *entry
}

type entry struct {
	owner int64
	score float32
}

func bestFirst(a, b entry) int {
	if a.score != b.score {
		return cmp.Compare(b.score, a.score)
	}
	return cmp.Compare(b.owner, a.owner)
}

func (p *podium) offer(owner int64, score float32) {
	if p.last != nil && score < p.last.score {
		return
	}
	p.entries = append(p.entries, entry{owner, score})
	if len(p.entries) > 2*p.places {
		p.trim()
	}
}

func (p *podium) trim() {
	slices.SortFunc(p.entries, bestFirst)
	p.entries = p.entries[:min(len(p.entries), p.places)]
	if len(p.entries) == p.places && p.places > 0 {
		p.last = &p.entries[p.places-1]
	}
}

// owners returns those with a place, best first.
func (p *podium) owners() []int64 {
	p.trim()
	owners := make([]int64, len(p.entries))
	for i, e := range p.entries {
		owners[i] = e.owner
	}
	return owners
}
