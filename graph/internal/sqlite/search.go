package sqlite

import (
	"context"
	"database/sql"
	"encoding/json"
	"strings"

	"github.com/skein/skein/internal/model"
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
	if !q.Filter.IsZero() {
		allowed = map[int64]bool{}
		where, args := filter(q.Filter, c.args())
		err := each(ctx, c.db, "SELECT n FROM message m WHERE collection = "+here+where, args, func(rows *sql.Rows) error {
			var n int64
			err := rows.Scan(&n)
			allowed[n] = true
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	list, err := json.Marshal(nearest(vectors, quantize(q.Vector), allowed, q.Limit))
	if err != nil {
		return nil, err
	}
	return collect(ctx, c.db, `
		SELECT m.id, m.thread FROM json_each(:messages) best CROSS JOIN message m ON m.n = best.value
		WHERE m.collection = `+here+` ORDER BY best.key`, c.args("messages", string(list)), scanMatch)
}

func (c *collection) Evidence(ctx context.Context, q store.EvidenceQuery) ([]store.Evidence, error) {
	where, args := filter(q.Filter, c.args("messages", idList(q.Messages), "threads", idList(q.Threads), "most", q.PerThread))
	var (
		evidence []store.Evidence
		numbers  []int64
	)
	err := each(ctx, c.db, `
		SELECT found.n, found.id, found.thread, found.date, content.profile
		FROM message found CROSS JOIN content ON content.message = found.n
		WHERE found.n IN (
			SELECT n FROM message m WHERE collection = `+here+` AND id IN `+listed(":messages")+where+`
			UNION ALL
			SELECT member.n FROM json_each(:threads) wanted CROSS JOIN message member WHERE member.n IN (
				SELECT n FROM message m INDEXED BY message_by_thread
				WHERE collection = `+here+` AND thread = unhex(wanted.value)`+where+` ORDER BY date, id LIMIT :most))`,
		args, func(rows *sql.Rows) error {
			var (
				n int64
				e store.Evidence
			)
			err := rows.Scan(&n, &e.Message, &e.Thread, (*micros)(&e.Date), &e.Profile)
			evidence, numbers = append(evidence, e), append(numbers, n)
			return err
		})
	if err != nil || q.Vector == nil {
		return evidence, err
	}
	return evidence, c.compareChunks(ctx, evidence, numbers, quantize(q.Vector))
}

// compareChunks finds the nearest chunk for each evidence, whose message has the
// row number at the same index.
func (c *collection) compareChunks(ctx context.Context, evidence []store.Evidence, numbers []int64, query vector) error {
	list, err := json.Marshal(numbers)
	if err != nil {
		return err
	}
	return each(ctx, c.db, `
		SELECT wanted.key, chunk.start, chunk.stop, vector.scale, vector.bytes
		FROM json_each(?) wanted CROSS JOIN chunk ON chunk.message = wanted.value CROSS JOIN vector ON vector.n = chunk.vector`,
		[]any{string(list)}, func(rows *sql.Rows) error {
			var (
				i    int
				span model.Span
				v    vector
			)
			if err := rows.Scan(&i, &span.Start, &span.End, &v.scale, &v.bytes); err != nil {
				return err
			}
			if e, cosine := &evidence[i], float64(query.cosine(v)); !e.Embedded || cosine > e.Cosine {
				e.Embedded, e.Nearest, e.Cosine = true, span, cosine
			}
			return nil
		})
}
