package neo4j

import (
	"context"
	"fmt"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

const (
	// scanLimit is the number of vectors up to which a collection is searched
	// exactly, and needs no index.
	scanLimit = 500
	// maxDimensions is the most that a vector index takes.
	maxDimensions = 4096
	// A search asks the index for recallFactor times the chunks that it needs, to find the true nearest.
	recallFactor = 2
	// With a filter it asks for filterFactor times as many, to have enough that pass.
	filterFactor = 10
)

// vectorSpace names the collection's vector index. An index holds one label and
// one number of dimensions. Where it can filter, collections share it; elsewhere
// the large ones would crowd out the small, so each has its own.
func (h head) vectorSpace() string {
	if h.sharedIndex {
		return fmt.Sprint(h.embedding.Dimensions)
	}
	return fmt.Sprintf("%d_%d", h.embedding.Dimensions, h.number)
}

func (h head) vectorLabel(s chunkSet) string     { return s.vectorLabel + h.vectorSpace() }
func (h head) vectorIndexName(s chunkSet) string { return s.vectorIndex + h.vectorSpace() }

func (h head) vectorIndex(s chunkSet, r release) index {
	create := "CREATE VECTOR INDEX"
	on := "c.embedding"
	if h.sharedIndex {
		create = "CYPHER 25 " + create
		on += " WITH [c.collection]"
	}
	config := fmt.Sprintf("`vector.dimensions`: %d, `vector.similarity_function`: 'cosine'", h.embedding.Dimensions)
	if r >= quantizationTypeRelease {
		config += ", `vector.quantization.type`: 'scalar'"
	}
	return index{
		create, h.vectorIndexName(s),
		fmt.Sprintf("FOR (c:%s) ON %s OPTIONS {indexConfig: {%s}}", h.vectorLabel(s), on, config),
	}
}

func checkEmbedding(e model.Embedding) error {
	if e.Dimensions < 1 || e.Dimensions > maxDimensions {
		return fmt.Errorf("model %s gives %d values, and Neo4j indexes 1 to %d; choose another model",
			e.Model, e.Dimensions, maxDimensions)
	}
	return nil
}

// prepareVectors takes on a new embedding, and builds each vector index once the
// collection is about to need it. That takes a transaction of its own, which
// would wait for this one if any chunk had been touched yet.
func (w *writer) prepareVectors(ctx context.Context) error {
	if e := w.Embedding; e != nil {
		if err := checkEmbedding(*e); err != nil {
			return err
		}
		w.former = w.head
		w.head.embedding = *e
		w.head.sharedIndex = w.backend.release >= filteredVectorsRelease
		for _, set := range w.head.chunkSets() {
			set.pending = set.total
			set.indexed = false
		}
	}
	for _, v := range w.Vectors {
		if v.IsEmpty() {
			continue
		}
		if err := v.Check(w.head.embedding); err != nil {
			return err
		}
	}
	if w.head.chunks.pending > 0 || len(w.Writes) > 0 {
		if err := w.prepareIndex(ctx, &w.head.chunks, len(w.Vectors)); err != nil {
			return err
		}
	}
	memoryVectors := min(len(w.Vectors), w.head.memoryChunks.pending+len(w.Memories))
	return w.prepareIndex(ctx, &w.head.memoryChunks, memoryVectors)
}

// prepareIndex builds a set's vector index if some more vectors would make the set too large to scan.
func (w *writer) prepareIndex(ctx context.Context, set *chunkSet, more int) error {
	if set.indexed || set.embedded()+more <= scanLimit {
		return nil
	}
	set.indexed = true
	return w.backend.createIndex(ctx, w.head.vectorIndex(*set, w.backend.release))
}

// toBacklog returns a clause that drops the vector of chunk c.
func (h head) toBacklog(s chunkSet) string {
	return ` SET c.backlog = c.priority REMOVE c.embedding, c.refused, c:` + h.vectorLabel(s) + ` `
}

func (w *writer) dropVectors(ctx context.Context) error {
	for _, set := range w.former.chunkSets() {
		if set.embedded() == 0 { // As it is without a new embedding, when former is zero.
			continue
		}
		if _, err := w.query(ctx, scan("c", set.label)+`AND c.backlog IS NULL`+w.former.toBacklog(*set), nil); err != nil {
			return err
		}
	}
	return nil
}

// putVectors offers the vectors to the memories first, since a single one is usually theirs.
func (w *writer) putVectors(ctx context.Context) error {
	rest, err := w.putVectorsOf(ctx, &w.head.memoryChunks, w.Vectors)
	if err != nil {
		return err
	}
	_, err = w.putVectorsOf(ctx, &w.head.chunks, rest)
	return err
}

// putVectorsOf writes the vectors whose chunks are on a set's backlog, and returns the rest.
func (w *writer) putVectorsOf(ctx context.Context, set *chunkSet, vectors []model.Vector) ([]model.Vector, error) {
	if set.pending == 0 {
		return vectors, nil
	}
	var (
		rows  []fields
		empty []string
	)
	for _, v := range vectors {
		if v.IsEmpty() {
			empty = append(empty, v.Chunk.String())
		} else {
			rows = append(rows, fields{"id": v.Chunk.String(), "values": vectorParam(v.Values)})
		}
	}
	refused, err := unwind(ctx, w, empty, seek("c", set.label, "row")+`WHERE c.backlog IS NOT NULL
		SET c.refused = true REMOVE c.backlog RETURN DISTINCT c.id`)
	if err != nil {
		return nil, err
	}
	// The procedure stores 32-bit floats, where SET would store 64.
	embedded, err := unwind(ctx, w, rows, seek("c", set.label, "row.id")+`WHERE c.backlog IS NOT NULL
		SET c:`+w.head.vectorLabel(*set)+` REMOVE c.backlog
		WITH c, row CALL db.create.setNodeVectorProperty(c, 'embedding', row.values)
		RETURN DISTINCT c.id`)
	if err != nil {
		return nil, err
	}
	written := map[model.ID]bool{}
	for _, r := range slices.Concat(refused, embedded) {
		written[r.id(0)] = true
	}
	set.pending -= len(written)
	return slices.DeleteFunc(slices.Clone(vectors), func(v model.Vector) bool { return written[v.Chunk] }), nil
}

var returnNearest = ` WITH m, score ORDER BY score DESC LIMIT $limit` + bundled(`m.id, `+threadID)

// earliestHolder returns the message m that the chunks of file a match.
const earliestHolder = holders + `RETURN m ORDER BY m.position LIMIT 1`

func scanVectors(f store.Filter) string {
	return `
	CALL () {` + scanPassing(f) + `
		MATCH (m)-[:HAS_CHUNK]->(c:SkeinChunk) RETURN m, c
		UNION ALL` + scanFiles + `CALL (a) {` + earliestHolder + `}
		MATCH (a)-[:HAS_CHUNK]->(c:SkeinChunk) RETURN m, c
	}
	WITH m, vector.similarity.cosine(c.embedding, $vector) AS score WHERE score IS NOT NULL` + returnNearest
}

// nearestChunks yields the $k chunks c of a set that its index finds nearest to $vector, with their score.
func (h head) nearestChunks(s chunkSet) string {
	if !h.sharedIndex {
		return `CALL db.index.vector.queryNodes('` + h.vectorIndexName(s) + `', $k, $vector) YIELD node AS c, score`
	}
	return `CYPHER 25 MATCH (c:` + h.vectorLabel(s) + `)
		SEARCH c IN (VECTOR INDEX ` + h.vectorIndexName(s) + ` FOR $vector
		WHERE c.collection = $collection LIMIT $k) SCORE AS score`
}

func (h head) searchVectors() string {
	return h.nearestChunks(h.chunks) + `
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
	if err != nil || h.chunks.embedded() == 0 {
		return nil, err
	}
	if err := (model.Vector{Values: q.Vector}).Check(h.embedding); err != nil {
		return nil, err
	}
	params := merged(filterParams(q.Filter, windowOf(q.Filter)), fields{"vector": vectorParam(q.Vector), "limit": q.Limit})
	if h.chunks.indexed {
		params["k"] = recallFactor * q.Limit
		if !q.Filter.IsZero() {
			params["k"] = filterFactor * q.Limit
		}
		rows, err := c.consistentQuery(ctx, h.searchVectors(), params)
		if err != nil || len(rows) == q.Limit {
			return rows, err
		}
	}
	return c.consistentQuery(ctx, scanVectors(q.Filter), params)
}
