package neo4j

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// termsProperty returns the text to index for a message. All collections share
// one full-text index, so each term gets its collection's number as a prefix: a
// search then never meets another collection's postings. The prefix also keeps
// Lucene from reading a term as an operator. Each term ends in a space, which [hasWording] relies on.
func termsProperty(collection int, terms []string) string {
	if len(terms) == 0 {
		return ""
	}
	prefix := strconv.Itoa(collection) + "_"
	return prefix + strings.Join(terms, " "+prefix) + " "
}

// luceneTerm is the Cypher for a query that finds term in collection k.
const luceneTerm = `'"' + k.number + '_' + term + '"'`

var escaper = strings.NewReplacer(`"`, `\"`, `\`, `\\`)

// termParams makes terms safe within the quotes of luceneTerm, whatever they hold.
func termParams(terms []string) []string { return each(terms, escaper.Replace) }

var countTerms = seek("k", "SkeinCollection", headID) + `
	RETURN [term IN $terms | COUNT { CALL db.index.fulltext.queryNodes('skein_terms', ` + luceneTerm + `, {limit: $most})
	YIELD score RETURN score }]`

var countFilteredTerms = seek("k", "SkeinCollection", headID) + `
	RETURN [term IN $terms | COUNT { CALL db.index.fulltext.queryNodes('skein_terms', ` + luceneTerm + `)
		YIELD node AS m WHERE ` + passes + `RETURN m LIMIT $most }]`

func (c *collection) CountTerms(ctx context.Context, terms []string, most int, f store.Filter) ([]int, error) {
	cypher := countTerms
	if !f.IsZero() {
		cypher = countFilteredTerms
	}
	rows, err := c.query(ctx, cypher, merged(filterParams(f, windowOf(f)), fields{"terms": termParams(terms), "most": most}))
	if err != nil {
		return nil, fmt.Errorf("count terms: %w", err)
	}
	counts := make([]int, len(terms))
	if len(rows) > 0 {
		for i := range counts {
			counts[i] = rows[0].list(0).number(i)
		}
	}
	return counts, nil
}

var findHolders = seek("k", "SkeinCollection", headID) + `
	RETURN [term IN $terms | head(COLLECT { CALL db.index.fulltext.queryNodes('skein_terms', ` + luceneTerm + `)
		YIELD node AS m WHERE NOT m.id IN $except RETURN m.id LIMIT 1 })]`

func (r reader) Holders(ctx context.Context, terms []string, except []model.ID) ([]model.ID, error) {
	rows, err := r.query(ctx, findHolders, fields{"terms": termParams(terms), "except": idParams(except)})
	if err != nil {
		return nil, fmt.Errorf("find messages with terms: %w", err)
	}
	holders := make([]model.ID, len(terms))
	if len(rows) > 0 {
		for i := range holders {
			holders[i] = rows[0].list(0).id(i)
		}
	}
	return holders, nil
}

// The index yields its hits best first, and only as far as they are asked for.
var matchTerms = seek("k", "SkeinCollection", headID) + `
	CALL db.index.fulltext.queryNodes('skein_terms',
		reduce(query = '', term IN $terms | query + ' ' + ` + luceneTerm + `), $options)
	YIELD node AS m WHERE m.collection = $collection AND ` + passes + `
	WITH m LIMIT $limit` + bundled(`m.id, `+threadID)

func (c *collection) matchTerms(ctx context.Context, q store.MatchQuery) ([]row, error) {
	options := fields{}
	if q.Filter.IsZero() {
		options["limit"] = q.Limit
	}
	return c.consistentQuery(ctx, matchTerms, merged(filterParams(q.Filter, windowOf(q.Filter)),
		fields{"terms": termParams(q.Terms), "options": options, "limit": q.Limit}))
}
