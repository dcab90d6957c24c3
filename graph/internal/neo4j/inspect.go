package neo4j

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

func countOf(match string) string { return "COUNT {" + match + "}" }

var selectStats = seek("k", "SkeinCollection", headID) + `RETURN k.messages, k.chunks, k.pending,
	` + countOf(scan("t", "SkeinThread")) + `,
	` + countOf(scan("m", "SkeinMessage")+`AND EXISTS { (m)-[:REPLY_TO]->(:SkeinMessage) }`) + `,
	` + countOf(scan("p", "SkeinPlaceholder")) + `,
	` + countOf(scan("n", "SkeinPerson")+`AND NOT `+unmentioned) + `,
	` + countOf(scan("r", "SkeinRecord")+`AND r.id STARTS WITH $rejects`)

func (c *collection) Stats(ctx context.Context) (store.Stats, error) {
	rows, err := c.query(ctx, selectStats, fields{"rejects": recordID(model.RejectRecord, "")})
	if err != nil {
		return store.Stats{}, fmt.Errorf("count nodes: %w", err)
	}
	if len(rows) == 0 {
		return store.Stats{}, nil
	}
	r := rows[0]
	return store.Stats{
		Messages: r.number(0), Chunks: r.number(1), Pending: r.number(2),
		Threads: r.number(3), ReplyEdges: r.number(4), Placeholders: r.number(5), People: r.number(6), Rejects: r.number(7),
	}, nil
}

// An invariant is broken by each node n with the label for which broken is true.
type invariant struct{ label, fault, broken string }

// crossesCollections is true if n has a neighbour with one of the labels in another collection.
func crossesCollections(labels string) string {
	return `EXISTS { (n)--(other:` + labels + `) WHERE other.collection <> $collection }`
}

// offBacklog is true if chunk n is on the backlog with a vector, or off it without.
const offBacklog = `(n.embedding IS NULL AND n.refused IS NULL) = (n.backlog IS NULL)`

// offVectorIndex is true if chunk n has a vector that the index on a label would not hold.
func offVectorIndex(label string) string {
	return `n.embedding IS NOT NULL AND (size(n.embedding) <> $dimensions OR NOT ` + label + ` IN labels(n))`
}

var invariants = []invariant{
	{"SkeinMessage", "not in exactly one thread", `COUNT { (n)-[:IN_THREAD]->(:SkeinThread) } <> 1`},
	{"SkeinMessage", "with several parents", `COUNT { (n)-[:REPLY_TO]->(:SkeinMessage|SkeinPlaceholder) } > 1`},
	{
		"SkeinMessage", "with an edge into another collection",
		crossesCollections("SkeinMessage|SkeinPlaceholder|SkeinThread|SkeinPerson|SkeinChunk|SkeinAttachment"),
	},
	{
		"SkeinMessage", "with a property missing",
		`any(key IN ['position', 'facets', 'details', 'own_text', 'packed_text', 'terms'] WHERE NOT key IN keys(n))`,
	},
	{"SkeinThread", "with no message", `NOT EXISTS { (:SkeinMessage)-[:IN_THREAD]->(n) }`},
	{"SkeinThread", "with a wrong message count", `COUNT { (:SkeinMessage)-[:IN_THREAD]->(n) } <> n.message_count`},
	{"SkeinPlaceholder", "with no reply", `NOT EXISTS { (:SkeinMessage)-[:REPLY_TO]->(n) }`},
	{"SkeinPerson", "with no message or link", unmentioned + ` AND ` + unlinked},
	{"SkeinPerson", "with a link into another collection", crossesCollections("SkeinPerson")},
	{"SkeinMemory", "with an edge into another collection", crossesCollections("SkeinMessage|SkeinMemory|SkeinMemoryChunk")},
	{"SkeinMemory", "without exactly one chunk", `COUNT { (n)-[:HAS_CHUNK]->(:SkeinMemoryChunk) } <> 1`},
	{"SkeinMemory", "out of step with the full-text index", `n.tokens IS NULL OR
		any(facet IN n.facets WHERE NOT $number + '` + facetMark + `' + facet IN split(n.tokens, ' '))`},
	{"SkeinMemoryChunk", "not of exactly one memory", `COUNT { (:SkeinMemory)-[:HAS_CHUNK]->(n) } <> 1`},
	{"SkeinMemoryChunk", "out of step with the backlog", offBacklog},
	{"SkeinMemoryChunk", "out of step with the vector index", offVectorIndex("$memoryVectorLabel")},
	{"SkeinAttachment", "with no message", unattached},
	{"SkeinAttachment", "with an edge into another collection", crossesCollections("SkeinChunk")},
	{
		"SkeinAttachment", "without their text",
		`(n.digest IS NULL OR n.packed_text IS NULL) AND EXISTS { (n)-[:HAS_CHUNK]->(:SkeinChunk) }`,
	},
	{
		"SkeinChunk", "not of exactly one message or attachment",
		`COUNT { (:SkeinMessage|SkeinAttachment)-[:HAS_CHUNK]->(n) } <> 1`,
	},
	{"SkeinChunk", "out of step with the backlog", offBacklog},
	{"SkeinChunk", "out of step with the vector index", offVectorIndex("$vectorLabel")},
	{"SkeinEntity", "that nothing mentions", nothingMentions},
	{"SkeinEntity", "with an edge into another collection", crossesCollections("SkeinMessage|SkeinMemory|SkeinPerson")},
	{"SkeinEntity", "with a wrong count or rank", `n.message_count <> COUNT { (:SkeinMessage)-[:MENTIONS]->(n) }
		OR n.thread_count <> COUNT { MATCH (:SkeinMessage)-[x:MENTIONS]->(n) RETURN DISTINCT x.thread }
		OR coalesce(n.rank, '') <> coalesce(` + entityRank + `, '')`},
	{"SkeinEntity", "with a mention that is out of step with its message", `EXISTS {
		MATCH (n)<-[x:MENTIONS]-(m:SkeinMessage)-[:IN_THREAD]->(t:SkeinThread)
		WHERE NOT coalesce([x.collection, x.entity, x.position, x.thread] = [$collection, n.id, m.position, t.id], false) }`},
	{"SkeinEntity", "whose members are out of step with its mentions", `
		reduce(sum = 0, count IN [(:SkeinPerson)-[member:MEMBER_OF]->(n) | member.message_count] | sum + count) <>
		reduce(sum = 0, members IN [(:SkeinMessage)-[x:MENTIONS]->(n) | x.members] | sum + coalesce(size(members), 0))`},
	{"SkeinTask", "not of exactly one message", `
		[(n)-[:DERIVED_FROM]->(m:SkeinMessage) | [m.collection, m.id]] <> [[$collection, n.message]]`},
	{"SkeinTask", "out of step with their message", `EXISTS { MATCH (n)-[:DERIVED_FROM]->(m)-[:IN_THREAD]->(t:SkeinThread)
		WHERE n.thread <> t.id OR n.position <> ` + datePart("m.position") + ` + n.id }`},
	{"SkeinTask", "out of step with a person's list", `EXISTS { MATCH (n)-[x:OWED_BY|OWED_TO]->(p:SkeinPerson)
		WHERE NOT coalesce([p.collection, x.person, x.status, x.position] = [$collection, p.id, n.status, n.position], false) }`},
}

var inspections = []func(context.Context, querier, head) ([]string, error){inspectNodes, inspectCounters, inspectIndexes}

// Inspect holds the collection's lock, so that a write cannot look like a fault.
func (c *collection) Inspect(ctx context.Context) (faults []string, err error) {
	err = c.locked(ctx, func(query querier, h head) error {
		faults = nil
		for _, inspect := range inspections {
			found, err := inspect(ctx, query, h)
			if err != nil {
				return fmt.Errorf("inspect: %w", err)
			}
			faults = append(faults, found...)
		}
		return errRollBack
	})
	return faults, err
}

func inspectNodes(ctx context.Context, query querier, h head) (faults []string, err error) {
	params := fields{
		"number": strconv.Itoa(h.number), "dimensions": h.embedding.Dimensions,
		"vectorLabel": h.vectorLabel(h.chunks), "memoryVectorLabel": h.vectorLabel(h.memoryChunks),
	}
	for _, v := range invariants {
		rows, err := query(ctx, scan("n", v.label)+`AND (`+v.broken+`) RETURN count(n), min(n.id)`, params)
		if err != nil {
			return nil, err
		}
		if n := rows[0].number(0); n > 0 {
			faults = append(faults, fmt.Sprintf("%s nodes %s: %d, such as %s", v.label, v.fault, n, rows[0].text(1)))
		}
	}
	return faults, nil
}

func inspectCounters(ctx context.Context, query querier, h head) (faults []string, err error) {
	for _, counter := range []struct {
		what, match string
		says        int
	}{
		{"messages", scan("n", "SkeinMessage"), h.messages},
		{"chunks", scan("n", "SkeinChunk"), h.chunks.total},
		{"pending chunks", scanBy("n", "SkeinChunk", "backlog"), h.chunks.pending},
		{"memories", scan("n", "SkeinMemory"), h.memoryChunks.total},
		{"pending memories", scanBy("n", "SkeinMemoryChunk", "backlog"), h.memoryChunks.pending},
	} {
		rows, err := query(ctx, counter.match+`RETURN count(n)`, nil)
		if err != nil {
			return nil, err
		}
		if n := rows[0].number(0); n != counter.says {
			faults = append(faults, fmt.Sprintf("the counter of %s says %d, and there are %d", counter.what, counter.says, n))
		}
	}
	return faults, nil
}

func inspectIndexes(ctx context.Context, query querier, h head) (faults []string, err error) {
	names := each(slices.Concat(formats...), func(ix index) string { return ix.name })
	for _, set := range h.chunkSets() {
		if set.indexed {
			names = append(names, h.vectorIndexName(*set))
		}
	}
	rows, err := query(ctx, `SHOW INDEXES YIELD name, state WHERE state = 'ONLINE' RETURN collect(name)`, nil)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if !slices.Contains(rows[0].list(0), any(name)) {
			faults = append(faults, fmt.Sprintf("index %s is missing or not online", name))
		}
	}
	return faults, nil
}
