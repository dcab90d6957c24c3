package sqlite

import (
	"context"
	"database/sql"
	"encoding/json"
	"strings"

	"github.com/skein/skein/internal/store"
)

// phrases returns each term as an FTS5 string, in which nothing is syntax.
func phrases(collection int64, terms []string) []string {
	quoted := make([]string, len(terms))
	for i, term := range terms {
		quoted[i] = `"` + termPrefix(collection) + strings.ReplaceAll(term, `"`, `""`) + `"`
	}
	return quoted
}

// wordsFor returns the index, joined with the messages only if a filter needs them:
// the prefix already confines terms to the collection.
func wordsFor(where string) string {
	if where == "" {
		return "words"
	}
	return "words CROSS JOIN message m ON m.n = words.rowid"
}

func (c *collection) CountTerms(ctx context.Context, terms []string, most int, f store.Filter) ([]int, error) {
	h, err := c.header(ctx)
	if err != nil {
		return nil, err
	}
	list, err := json.Marshal(phrases(h.n, terms))
	if err != nil {
		return nil, err
	}
	where, args := filter(f, c.args("most", most, "terms", string(list)))
	return collect(ctx, c.db, `
		SELECT (SELECT count(*) FROM (SELECT 1 FROM `+wordsFor(where)+` WHERE words MATCH term.value`+where+` LIMIT :most))
		FROM json_each(:terms) term ORDER BY term.key`, args,
		func(rows *sql.Rows, n *int) error { return rows.Scan(n) })
}

func (c *collection) Match(ctx context.Context, q store.MatchQuery) ([]store.Match, error) {
	h, err := c.header(ctx)
	switch {
	case err != nil:
		return nil, err
	case q.Vector != nil:
		return c.matchVector(ctx, h, q)
	case len(q.Terms) == 0:
		return nil, nil
	}
	where, args := filter(q.Filter, c.args("terms", strings.Join(phrases(h.n, q.Terms), " OR "), "limit", q.Limit))
	return collect(ctx, c.db, `
		SELECT found.id, found.thread FROM (
			SELECT words.rowid AS n, bm25(words) AS score FROM `+wordsFor(where)+`
			WHERE words MATCH :terms`+where+` ORDER BY score LIMIT :limit
		) best CROSS JOIN message found USING (n) WHERE found.collection = `+here+` ORDER BY best.score`, args, scanMatch)
}

func scanMatch(rows *sql.Rows, m *store.Match) error { return rows.Scan(&m.Message, &m.Thread) }

func (c *collection) matchVector(ctx context.Context, h header, q store.MatchQuery) ([]store.Match, error) {
	vectors, err := c.vectors.load(ctx, c.db, h)
	if err != nil {
		return nil, err
	}
	var allowed map[int64]bool
	where, args := filter(q.Filter, c.args())
	if where != "" {
		owners, err := collect(ctx, c.db, "SELECT n FROM message m WHERE collection = "+here+where+" UNION ALL "+passingFiles(where), args, scanValue[int64])
		if err != nil {
			return nil, err
		}
		allowed = make(map[int64]bool, len(owners))
		for _, n := range owners {
			allowed[n] = true
		}
	}
	owners := nearest(vectors, quantize(q.Vector), allowed, q.Limit)
	return collect(ctx, c.db, `
		SELECT found.id, found.thread FROM json_each(:owners) best CROSS JOIN message found ON found.n = iif(best.value > 0, best.value, (
			SELECT m.n FROM attachment a CROSS JOIN message m ON m.n = a.message WHERE a.file = -best.value`+where+` ORDER BY m.date, m.id LIMIT 1))
		WHERE found.collection = `+here+` GROUP BY found.n ORDER BY min(best.key)`,
		append(args, sql.Named("owners", numberList(owners))), scanMatch)
}
