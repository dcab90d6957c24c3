package neo4j

import (
	"context"
	"fmt"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

const (
	// scanLimit is the number of vectors up to which a collection is searched
	// exactly, and needs no index.
	scanLimit = 500
	// maxDimensions is the most that a vector index takes.
	maxDimensions = 4096
	// A search asks the index for more chunks than it needs: a few times more
	// to find the true nearest, and many times more to have enough that pass a filter.
	recallFactor, filterFactor = 2, 10
)

// vectorSpace names the collection's vector index. An index holds one label and
// one number of dimensions. Where it can filter, collections share it; elsewhere
// the large ones would crowd out the small, so each has its own.
func (h head) vectorSpace() string {
	if h.sharedIndex {
		return fmt.Sprint(h.Embedding.Dimensions)
	}
	return fmt.Sprintf("%d_%d", h.Embedding.Dimensions, h.number)
}

func (h head) vectorLabel() string     { return "SkeinVector" + h.vectorSpace() }
func (h head) vectorIndexName() string { return "skein_vector_" + h.vectorSpace() }

func (h head) vectorIndex(r release) index {
	create := "CREATE VECTOR INDEX"
	on := "c.embedding"
	if h.sharedIndex {
		create = "CYPHER 25 " + create
		on = on + " WITH [c.collection]"
	}
	config := fmt.Sprintf("`vector.dimensions`: %d, `vector.similarity_function`: 'cosine'", h.Embedding.Dimensions)
	if r >= quantizationTypeRelease {
		config += ", `vector.quantization.type`: 'scalar'"
	}
	return index{create, h.vectorIndexName(), fmt.Sprintf("FOR (c:%s) ON %s OPTIONS {indexConfig: {%s}}", h.vectorLabel(), on, config)}
}

func checkEmbedding(e model.Embedding) error {
	if e.Dimensions < 1 || e.Dimensions > maxDimensions {
		return fmt.Errorf("model %s gives %d values, and Neo4j indexes 1 to %d; choose another model", e.Model, e.Dimensions, maxDimensions)
	}
	return nil
}

// prepareVectors takes on a new embedding, and builds the vector index once the
// collection is about to need it. That takes a transaction of its own, which
// would wait for this one if any chunk had been touched yet.
func (w *writer) prepareVectors(ctx context.Context) error {
	if e := w.Embedding; e != nil {
		if err := checkEmbedding(*e); err != nil {
			return err
		}
		w.formerLabel = w.head.vectorLabel()
		w.head.Embedding, w.head.Pending = *e, w.head.chunks
		w.head.sharedIndex, w.head.indexed = w.backend.release >= filteredVectorsRelease, false
	}
	for _, v := range w.Vectors {
		if v.IsEmpty() {
			continue
		}
		if err := v.Check(w.head.Embedding); err != nil {
			return err
		}
	}
	if w.head.indexed || w.head.chunks-w.head.Pending+len(w.Vectors) <= scanLimit {
		return nil
	}
	w.head.indexed = true
	return w.backend.createIndex(ctx, w.head.vectorIndex(w.backend.release))
}

func (w *writer) dropVectors(ctx context.Context) error {
	if w.Embedding == nil {
		return nil
	}
	_, err := w.query(ctx, scan("c", "SkeinChunk")+`AND c.backlog IS NULL
		SET c.backlog = c.priority REMOVE c.embedding, c.refused, c:`+w.formerLabel, nil)
	return err
}

func (w *writer) putVectors(ctx context.Context) error {
	var rows []fields
	var empty []string
	for _, v := range w.Vectors {
		if v.IsEmpty() {
			empty = append(empty, v.Chunk.String())
		} else {
			rows = append(rows, fields{"id": v.Chunk.String(), "values": vectorParam(v.Values)})
		}
	}
	refused, err := unwind(ctx, w, empty, seek("c", "SkeinChunk", "row")+`WHERE c.backlog IS NOT NULL
		SET c.refused = true REMOVE c.backlog RETURN DISTINCT c.id`)
	if err != nil {
		return err
	}
	// The procedure stores 32-bit floats, where SET would store 64.
	embedded, err := unwind(ctx, w, rows, seek("c", "SkeinChunk", "row.id")+`WHERE c.backlog IS NOT NULL
		SET c:`+w.head.vectorLabel()+` REMOVE c.backlog
		WITH c, row CALL db.create.setNodeVectorProperty(c, 'embedding', row.values)
		RETURN DISTINCT c.id`)
	w.head.Pending -= len(embedded) + len(refused)
	return err
}

var selectBacklog = scanBy("c", "SkeinChunk", "backlog") + `
	WITH c ORDER BY c.collection, c.backlog LIMIT $limit
	WITH c, head([(a:SkeinAttachment)-[:HAS_CHUNK]->(c) | a]) AS a
	RETURN c.id, CASE WHEN a IS NULL THEN head([(m:SkeinMessage)-[:HAS_CHUNK]->(c) | m.id])
		ELSE head(COLLECT { MATCH (m:SkeinMessage)-[:HAS_ATTACHMENT]->(a) RETURN m.id LIMIT 1 }) END, c.start, c.end, a.digest`

func (c *collection) Backlog(ctx context.Context, limit int) ([]store.Pending, error) {
	rows, err := c.whole(ctx, selectBacklog, fields{"limit": limit})
	if err != nil {
		return nil, fmt.Errorf("read the backlog: %w", err)
	}
	return each(rows, func(r row) store.Pending {
		return store.Pending{Chunk: r.id(0), Message: r.id(1), Span: r.span(2), File: r.text(4)}
	}), nil
}

var returnNearest = ` WITH m, score ORDER BY score DESC LIMIT $limit` + bundled(`m.id, `+threadID)

// earliestHolder returns the message m that the chunks of file a match.
const earliestHolder = holders + `RETURN m ORDER BY m.position LIMIT 1`

var scanVectors = `
	CALL () {` + scanBy("m", "SkeinMessage", "position") + `AND ` + passesInOrder + `
		MATCH (m)-[:HAS_CHUNK]->(c:SkeinChunk) RETURN m, c
		UNION ALL` + scanFiles + `CALL (a) {` + earliestHolder + `}
		MATCH (a)-[:HAS_CHUNK]->(c:SkeinChunk) RETURN m, c
	}
	WITH m, vector.similarity.cosine(c.embedding, $vector) AS score WHERE score IS NOT NULL` + returnNearest

func (h head) searchVectors() string {
	search := `CALL db.index.vector.queryNodes('` + h.vectorIndexName() + `', $k, $vector) YIELD node AS c, score`
	if h.sharedIndex {
		search = `CYPHER 25 MATCH (c:` + h.vectorLabel() + `)
			SEARCH c IN (VECTOR INDEX ` + h.vectorIndexName() + ` FOR $vector WHERE c.collection = $collection LIMIT $k) SCORE AS score`
	}
	return search + `
		WITH c, score ORDER BY score DESC LIMIT CASE WHEN $unfiltered THEN $limit ELSE $k END
		CALL (c) {
			MATCH (m:SkeinMessage)-[:HAS_CHUNK]->(c) WHERE ` + passes + `RETURN m
			UNION ALL
			MATCH (a:SkeinAttachment)-[:HAS_CHUNK]->(c) WITH a` + earliestHolder + `
		}` + returnNearest
}

// matchVector returns a row for each of the nearest chunks. It trusts the index
// only if that fills the limit, so that a narrow filter starves no search.
func (c *collection) matchVector(ctx context.Context, q store.MatchQuery) ([]row, error) {
	h, err := c.head(ctx)
	if err != nil || h.chunks == h.Pending {
		return nil, err
	}
	if err := (model.Vector{Values: q.Vector}).Check(h.Embedding); err != nil {
		return nil, err
	}
	params := merged(filterParams(q.Filter, windowOf(q.Filter)), fields{"vector": vectorParam(q.Vector), "limit": q.Limit})
	if h.indexed {
		params["k"] = recallFactor * q.Limit
		if !q.Filter.IsZero() {
			params["k"] = filterFactor * q.Limit
		}
		if rows, err := c.whole(ctx, h.searchVectors(), params); err != nil || len(rows) == q.Limit {
			return rows, err
		}
	}
	return c.whole(ctx, scanVectors, params)
}
