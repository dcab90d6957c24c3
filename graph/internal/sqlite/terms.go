package sqlite

import (
	"context"
	"database/sql"
	"encoding/json"
	"math"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// occurrences lets a connection read the full-text index entry by entry.
const occurrences = "CREATE VIRTUAL TABLE temp.occurrence USING fts5vocab (main, words, instance)"

// These are Lucene's constants for BM25, so that both stores nominate alike.
const (
	saturation   = 1.2
	lengthWeight = 0.75
)

// shortlisted is how many messages have their length looked up, for each that is wanted.
// FTS5's own bm25() looks up every message's, which is nearly all of its cost.
const shortlisted = 8

func (c *collection) CountTerms(ctx context.Context, terms []string, most int, f store.Filter) ([]int, error) {
	h, within, err := c.passing(ctx, f)
	if err != nil {
		return nil, err
	}
	if f.IsZero() {
		return c.countAll(ctx, h, terms, most)
	}
	lists, err := c.postings(ctx, h, terms, within)
	if err != nil {
		return nil, err
	}
	counts := make([]int, len(lists))
	for i, list := range lists {
		counts[i] = min(len(list), most)
	}
	return counts, nil
}

// countAll is quicker than reading postings, and can stop early.
func (r reader) countAll(ctx context.Context, h header, terms []string, most int) ([]int, error) {
	list, err := termQueries(h, terms)
	if err != nil {
		return nil, err
	}
	return collect(ctx, r.db, `
		SELECT (SELECT count(*) FROM (SELECT 1 FROM words WHERE words MATCH term.value `+limit("?")+`))
		FROM json_each(?) term ORDER BY term.key`, []any{most, string(list)}, scanValue[int])
}

// termQueries returns a JSON list with the full-text query for each term.
func termQueries(h header, terms []string) ([]byte, error) {
	phrases := make([]string, len(terms))
	for i, term := range terms {
		phrases[i] = quoted(termPrefix(h.n) + term)
	}
	return json.Marshal(phrases)
}

// Holders prefers the message that was stored last, which retention will remove last.
func (r reader) Holders(ctx context.Context, terms []string, except []model.ID) ([]model.ID, error) {
	h, err := r.header(ctx)
	if err != nil {
		return nil, err
	}
	list, err := termQueries(h, terms)
	if err != nil {
		return nil, err
	}
	return collect(ctx, r.db, `
		SELECT (
			SELECT m.id FROM words CROSS JOIN message m ON m.n = words.rowid
			WHERE words MATCH term.value AND m.id NOT IN `+listed("?")+` ORDER BY words.rowid DESC LIMIT 1
		) FROM json_each(?) term ORDER BY term.key`, []any{idList(except), string(list)}, scanValue[model.ID])
}

// A posting says how often a message holds a term.
type posting struct {
	message int64
	repeats float64
}

// postings returns each term's, for the messages of a subset.
func (r reader) postings(ctx context.Context, h header, terms []string, within subset) ([][]posting, error) {
	if len(terms) == 0 {
		return nil, nil
	}
	list, err := json.Marshal(terms)
	if err != nil {
		return nil, err
	}
	return collect(ctx, r.db, `
		SELECT (SELECT group_concat(doc) FROM occurrence WHERE term = ? || wanted.value)
		FROM json_each(?) wanted ORDER BY wanted.key`,
		[]any{termPrefix(h.n), string(list)}, func(rows *sql.Rows, postings *[]posting) error {
			var messages numbers
			if err := rows.Scan(&messages); err != nil {
				return err
			}
			for i, n := range messages {
				if !within.has(n) {
					continue
				}
				if i == 0 || n != messages[i-1] {
					*postings = append(*postings, posting{message: n})
				}
				(*postings)[len(*postings)-1].repeats++
			}
			return nil
		})
}

// matchTerms returns the best messages by BM25. It first makes a shortlist as if all had the mean length.
func (r reader) matchTerms(ctx context.Context, h header, q store.MatchQuery, within subset) ([]int64, error) {
	lists, err := r.postings(ctx, h, q.Terms, within)
	if err != nil {
		return nil, err
	}
	shortlist := bestByBM25(lists, within.messages, shortlisted*q.Limit, func(int64) float64 { return 1 })
	lengths, err := r.relativeLengths(ctx, shortlist)
	if err != nil {
		return nil, err
	}
	return bestByBM25(lists, within.messages, q.Limit, func(n int64) float64 { return lengths[n] }), nil
}

// bestByBM25 ranks the messages in the lists, except those whose relative length is 0.
func bestByBM25(lists [][]posting, messages, most int, length func(message int64) float64) []int64 {
	scores := map[int64]float64{}
	for _, list := range lists {
		rarity := math.Log1p((float64(max(messages-len(list), 0)) + 0.5) / (float64(len(list)) + 0.5))
		for _, p := range list {
			if l := length(p.message); l > 0 {
				scores[p.message] += rarity * p.repeats / (p.repeats + saturation*(1-lengthWeight+lengthWeight*l))
			}
		}
	}
	best := topK{k: most}
	for n, score := range scores {
		best.offer(n, float32(score))
	}
	return best.owners()
}

// relativeLengths returns each message's number of terms, divided by their mean. FTS5
// documents its table of sizes: one big-endian varint of seven bits a byte for each column.
func (r reader) relativeLengths(ctx context.Context, messages []int64) (map[int64]float64, error) {
	lengths := make(map[int64]float64, len(messages))
	sum := 0.0
	err := each(ctx, r.db,
		"SELECT size.id, size.sz FROM json_each(?) wanted CROSS JOIN words_docsize size ON size.id = wanted.value",
		[]any{numberList(messages)}, func(rows *sql.Rows) error {
			var (
				n, length int64
				varint    sql.RawBytes
			)
			if err := rows.Scan(&n, &varint); err != nil {
				return err
			}
			for _, b := range varint {
				length = length<<7 | int64(b&0x7f)
			}
			lengths[n] = float64(length)
			sum += float64(length)
			return nil
		})
	if err != nil {
		return nil, err
	}
	for n := range lengths {
		lengths[n] *= float64(len(lengths)) / sum
	}
	return lengths, nil
}
