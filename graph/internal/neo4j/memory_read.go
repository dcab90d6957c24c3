package neo4j

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// numberMark stands for the collection's number in a Lucene query, until the server fills that
// in. No term or facet holds it.
const numberMark = "\n"

func luceneToken(mark, value string) string {
	return `"` + numberMark + mark + escaper.Replace(value) + `"`
}

// luceneChoice returns a query for the memories that have any of some terms or facets.
func luceneChoice(mark string, values []string) string {
	if len(values) == 0 {
		return `"none"` // Each real token starts with a number.
	}
	return "(" + strings.Join(each(values, func(value string) string { return luceneToken(mark, value) }), " ") + ")"
}

// luceneFilter returns a query for the memories that pass f. It adds nothing to their scores.
func luceneFilter(f store.Filter) string {
	var clauses []string
	for _, facet := range f.With {
		clauses = append(clauses, "+"+luceneToken(facetMark, facet)+"^0")
	}
	for _, facets := range f.Any {
		clauses = append(clauses, "+"+luceneChoice(facetMark, facets)+"^0")
	}
	if len(clauses) == 0 {
		clauses = append(clauses, "+"+luceneToken(facetMark, "")+"^0")
	}
	for _, facet := range f.Without {
		clauses = append(clauses, "-"+luceneToken(facetMark, facet))
	}
	return strings.Join(clauses, " ")
}

// luceneMatch returns a query for the memories that pass f and hold any of the terms.
func luceneMatch(terms []string, f store.Filter) string {
	return "+" + luceneChoice(termMark, terms) + " " + luceneFilter(f)
}

// withNumber binds the collection k, if it has ever been written.
var withNumber = seek("k", "SkeinCollection", headID) + `WHERE k.number > 0 `

// searchMemories yields each memory m of collection k that a Lucene query finds, best first.
// Both arguments are Cypher.
func searchMemories(query, options string) string {
	numbered := `replace(` + query + `, '\n', toString(k.number))`
	return ` CALL db.index.fulltext.queryNodes('skein_memory_tokens', ` + numbered + `, ` + options + `) YIELD node AS m `
}

var selectMemories = withNumber + searchMemories("$query", "{}") + `WHERE m.collection = $collection
	WITH m ORDER BY m.position DESC LIMIT $limit` + bundled(`m.id`)

func (r reader) Memories(ctx context.Context, f store.Filter, limit int) ([]model.ID, error) {
	rows, err := r.query(ctx, selectMemories, fields{"query": luceneFilter(f), "limit": cmp.Or(limit, math.MaxInt32)})
	if err != nil {
		return nil, fmt.Errorf("list memories: %w", err)
	}
	return firstIDs(rows), nil
}

func firstIDs(rows []row) []model.ID { return each(rows, func(r row) model.ID { return r.id(0) }) }

// manyMemories is the count from which it is quicker to count those that fail a filter. Lucene
// skips over what a query excludes, and only what it yields is slow.
const manyMemories = 1000

func countMemories(query, options string) string {
	return `COUNT {` + searchMemories(query, options) + `RETURN m }`
}

var tallyMemories = withNumber + `
	WITH k, ` + countMemories("$passing", "{limit: $many}") + ` AS few
	RETURN CASE WHEN few < $many THEN few ELSE k.memories - ` + countMemories("$failing", "{}") + ` END,
		CASE WHEN k.pending_memories > 0 THEN COUNT {` + scanBy("c", "SkeinMemoryChunk", "backlog") + `
			MATCH (m:SkeinMemory)-[:HAS_CHUNK]->(c) WHERE ` + hasFacets + `} END,
		[holding IN $holding | ` + countMemories("holding", "{}") + `]`

func (c *collection) TallyMemories(ctx context.Context, terms []string, f store.Filter) (store.MemoryTally, error) {
	rows, err := c.query(ctx, tallyMemories, merged(facetParams(f), fields{
		"passing": luceneFilter(f),
		"failing": luceneFilter(store.Filter{}) + " -(" + luceneFilter(f) + ")",
		"holding": each(terms, func(term string) string { return luceneMatch([]string{term}, f) }),
		"many":    manyMemories,
	}))
	if err != nil {
		return store.MemoryTally{}, fmt.Errorf("count memories: %w", err)
	}
	tally := store.MemoryTally{Holders: make([]int, len(terms))}
	if len(rows) == 0 {
		return tally, nil
	}
	tally.Memories = rows[0].number(0)
	tally.Pending = rows[0].number(1)
	for i := range terms {
		tally.Holders[i] = rows[0].list(2).number(i)
	}
	return tally, nil
}

func (c *collection) MatchMemories(ctx context.Context, q store.MemoryQuery) ([]model.ID, error) {
	if q.Limit <= 0 {
		return nil, nil
	}
	h, err := c.head(ctx)
	if err != nil {
		return nil, err
	}
	// Another process may have changed the model since the caller looked.
	if len(q.Vector) != h.embedding.Dimensions || h.memoryChunks.embedded() == 0 {
		q.Vector = nil
	}
	var rows []row
	if len(q.Terms) > 0 {
		rows, err = c.matchMemoryTerms(ctx, q)
	} else if len(q.Vector) > 0 {
		rows, err = c.matchMemoryVector(ctx, h, q)
	}
	if err != nil {
		return nil, fmt.Errorf("match memories: %w", err)
	}
	return firstIDs(rows), nil
}

// rescoreFactor is how many memories Lucene picks by BM25, for each that a search by terms returns.
const rescoreFactor = 20

// Neo4j's similarity runs from 0 to 1, where a cosine runs from -1.
var rescoreMemories = withNumber + searchMemories("$query", "{limit: $shortlist}") + `WHERE m.collection = $collection
	MATCH (m)-[:HAS_CHUNK]->(c:SkeinMemoryChunk)
	WITH m, c, m.tokens + ' ' AS tokens, ' ' + toString(k.number) AS number
	WITH m, reduce(sum = 0.0, t IN $terms | sum + CASE WHEN tokens CONTAINS number + t.token THEN t.weight ELSE 0.0 END)
		+ coalesce(2 * vector.similarity.cosine(c.embedding, $vector) - 1, 0.0) AS score
	ORDER BY score DESC, m.position DESC LIMIT $limit` + bundled(`m.id`)

func (c *collection) matchMemoryTerms(ctx context.Context, q store.MemoryQuery) ([]row, error) {
	terms := each(q.Terms, func(t store.WeightedTerm) string { return t.Term })
	weights := each(q.Terms, func(t store.WeightedTerm) fields {
		return fields{"token": termMark + t.Term + " ", "weight": t.Weight}
	})
	params := fields{
		"query": luceneMatch(terms, q.Filter), "terms": weights, "vector": nil,
		"shortlist": rescoreFactor * q.Limit, "limit": q.Limit,
	}
	if len(q.Vector) > 0 {
		params["vector"] = vectorParam(q.Vector)
	}
	return c.query(ctx, rescoreMemories, params)
}

var returnNearestMemories = ` WITH m, score ORDER BY score DESC LIMIT $limit` + bundled(`m.id`)

var scanMemoryVectors = withNumber + searchMemories("$query", "{}") + `WHERE m.collection = $collection
	MATCH (m)-[:HAS_CHUNK]->(c:SkeinMemoryChunk)
	WITH m, vector.similarity.cosine(c.embedding, $vector) AS score WHERE score IS NOT NULL` + returnNearestMemories

// maxMemoryNeighbours is the most that a vector index is asked for, before all memories that
// pass the filter are compared instead.
const maxMemoryNeighbours = 2000

// matchMemoryVector asks the index for ever more neighbours until enough of them pass the filter.
// The nearest may all fail, as when they are the superseded values of one fact.
func (c *collection) matchMemoryVector(ctx context.Context, h head, q store.MemoryQuery) ([]row, error) {
	params := merged(facetParams(q.Filter),
		fields{"query": luceneFilter(q.Filter), "vector": vectorParam(q.Vector), "limit": q.Limit})
	search := h.nearestChunks(h.memoryChunks) + ` MATCH (m:SkeinMemory)-[:HAS_CHUNK]->(c)
		WHERE ` + hasFacets + returnNearestMemories
	for k := max(recallFactor*q.Limit, minNeighbours); h.memoryChunks.indexed && k <= maxMemoryNeighbours; k *= filterFactor {
		params["k"] = k
		rows, err := c.query(ctx, search, params)
		if err != nil || len(rows) == q.Limit {
			return rows, err
		}
	}
	return c.query(ctx, scanMemoryVectors, params)
}

// minNeighbours keeps a small search of the index from stopping short of the nearest.
const minNeighbours = 50

var selectMemoryEntries = `UNWIND $ids AS id` + seek("m", "SkeinMemory", "id") + `
	MATCH (m)-[:HAS_CHUNK]->(c:SkeinMemoryChunk) RETURN m.id, m.date, m.tokens, m.facets, c.id, c.text`

func (c *collection) MemoryEntries(ctx context.Context, ids []model.ID) (map[model.ID]model.MemoryEntry, error) {
	rows, err := c.query(ctx, selectMemoryEntries, fields{"ids": idParams(ids)})
	if err != nil {
		return nil, fmt.Errorf("read the index of memories: %w", err)
	}
	entries := make(map[model.ID]model.MemoryEntry, len(rows))
	for _, r := range rows {
		entries[r.id(0)] = model.MemoryEntry{
			Date: r.time(1), Terms: termsAmong(r.text(2)), Facets: r.texts(3), Chunk: r.id(4), ChunkText: r.text(5),
		}
	}
	return entries, nil
}
