package neo4j

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

func (c *collection) Match(ctx context.Context, q store.MatchQuery) ([]store.Match, error) {
	var rows []row
	var err error
	switch {
	case q.Limit <= 0:
	case len(q.Terms) > 0:
		rows, err = c.matchTerms(ctx, q)
	case len(q.Vector) > 0:
		rows, err = c.matchVector(ctx, q)
	}
	if err != nil {
		return nil, fmt.Errorf("match: %w", err)
	}
	var matches []store.Match
	seen := map[model.ID]bool{}
	for _, r := range rows {
		if id := r.id(0); !seen[id] {
			seen[id] = true
			matches = append(matches, store.Match{Message: id, Thread: r.id(1)})
		}
	}
	return matches, nil
}

// selectAround puts each thread in order once, however many of its lines are named.
var selectAround = `
	UNWIND CASE WHEN $around > 0 THEN $messages END AS id` + seek("m", "SkeinMessage", "id") + `WHERE m.kind = 'chat'
	MATCH (m)-[:IN_THREAD]->(t:SkeinThread)
	WITH t, collect(m) AS named
	WITH named, COLLECT { MATCH (m:SkeinMessage)-[:IN_THREAD]->(t) WHERE ` + passes + `RETURN m ORDER BY m.position } AS lines
	UNWIND [i IN range(0, size(lines) - 1) WHERE lines[i] IN named] AS i
	UNWIND lines[CASE WHEN i > $around THEN i - $around ELSE 0 END..i + $around + 1] AS m
	RETURN m`

var selectEvidence = `
	CALL () {
		UNWIND $messages AS id` + seek("m", "SkeinMessage", "id") + `WHERE ` + passes + `RETURN m
		UNION
		UNWIND $threads AS id` + seek("t", "SkeinThread", "id") + `
		CALL (t) {
			MATCH (m:SkeinMessage)-[:IN_THREAD]->(t) WHERE ` + passes + `
			RETURN m ORDER BY m.position LIMIT $perThread
		}
		RETURN m
		UNION` + selectAround + `
	}` + bundled(`m.id, `+threadID+`, m.date, m.profile, m.kind,
		CASE WHEN size($vector) > 0 THEN `+similarities("m")+` END,
		CASE WHEN size($vector) > 0 THEN [(m)-[:HAS_ATTACHMENT]->(a:SkeinAttachment) WHERE a.digest IS NOT NULL | a.id] END`)

var compareFiles = `UNWIND $ids AS id` + seek("a", "SkeinAttachment", "id") + `RETURN id, a.digest, ` + similarities("a")

// similarities lists the chunks of a message or a file for [consider].
func similarities(owner string) string {
	return `[(` + owner + `)-[:HAS_CHUNK]->(c:SkeinChunk) | [c.start, c.end, vector.similarity.cosine(c.embedding, $vector)]]`
}

func (c *collection) Evidence(ctx context.Context, q store.EvidenceQuery) ([]store.Evidence, error) {
	vector := vectorParam(q.Vector)
	rows, err := c.consistentQuery(ctx, selectEvidence, merged(filterParams(q.Filter, windowOf(q.Filter)), fields{
		"messages": idParams(q.Messages), "threads": idParams(q.Threads), "perThread": q.PerThread,
		"around": q.Around, "vector": vector,
	}))
	if err != nil {
		return nil, fmt.Errorf("read evidence: %w", err)
	}
	evidence := make([]store.Evidence, len(rows))
	byFile := map[string][]*store.Evidence{}
	for i, r := range rows {
		evidence[i] = store.Evidence{
			Match: store.Match{Message: r.id(0), Thread: r.id(1)},
			Date:  r.time(2), Profile: r.bytes(3), Kind: r.text(4),
		}
		consider(&evidence[i], "", r.rows(5))
		for _, id := range r.list(6) {
			file, _ := id.(string)
			byFile[file] = append(byFile[file], &evidence[i])
		}
	}
	return evidence, c.considerFiles(ctx, byFile, vector)
}

// considerFiles compares each file's chunks once, however many messages have it.
func (c *collection) considerFiles(ctx context.Context, byFile map[string][]*store.Evidence, vector []float64) error {
	if len(byFile) == 0 {
		return nil
	}
	rows, err := c.consistentQuery(ctx, compareFiles, fields{"ids": slices.Sorted(maps.Keys(byFile)), "vector": vector})
	if err != nil {
		return fmt.Errorf("read the evidence of files: %w", err)
	}
	for _, r := range rows {
		chunks := r.rows(2)
		for _, e := range byFile[r.text(0)] {
			consider(e, r.text(1), chunks)
		}
	}
	return nil
}

// consider keeps in e the nearest of the chunks, which are a file's if there is a digest.
func consider(e *store.Evidence, digest string, chunks []row) {
	for _, chunk := range chunks {
		// Neo4j's similarity is (1 + cosine) / 2, or null for a chunk with no vector.
		similarity, embedded := chunk[2].(float64)
		cosine := 2*similarity - 1
		if embedded && (!e.Embedded || cosine > e.Cosine) {
			e.Embedded = true
			e.Nearest = chunk.span(0)
			e.File = digest
			e.Cosine = cosine
		}
	}
}
