package neo4j

import (
	"context"
	"fmt"
	"strings"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/skein/skein/internal/store"
)

// storeID is the id of the one SkeinStore node.
const storeID = "skein"

// An index is an index or a uniqueness constraint, which has one of its own name.
type index struct{ create, name, definition string }

func uniqueKey(name, label string) index {
	return index{"CREATE CONSTRAINT", name, "FOR (n:" + label + ") REQUIRE (n.collection, n.id) IS UNIQUE"}
}

// fullText indexes a property that holds tokens between spaces. A commit is in it when it returns.
func fullText(name, label, property string) index {
	const options = "OPTIONS {indexConfig: {`fulltext.analyzer`: 'whitespace', `fulltext.eventually_consistent`: false}}"
	return index{"CREATE FULLTEXT INDEX", name, "FOR (n:" + label + ") ON EACH [n." + property + "] " + options}
}

// formats[n] turns format n into n+1. A step must be safe to repeat, and to run
// in two processes at once.
var formats = [][]index{{
	uniqueKey("skein_store", "SkeinStore"),
	uniqueKey("skein_collection", "SkeinCollection"),
	uniqueKey("skein_record", "SkeinRecord"),
	uniqueKey("skein_message", "SkeinMessage"),
	uniqueKey("skein_placeholder", "SkeinPlaceholder"),
	uniqueKey("skein_thread", "SkeinThread"),
	uniqueKey("skein_person", "SkeinPerson"),
	uniqueKey("skein_attachment", "SkeinAttachment"),
	uniqueKey("skein_chunk", "SkeinChunk"),
	uniqueKey("skein_memory", "SkeinMemory"),
	{"CREATE INDEX", "skein_message_position", "FOR (n:SkeinMessage) ON (n.collection, n.position)"},
	{"CREATE INDEX", "skein_message_twin", "FOR (n:SkeinMessage) ON (n.collection, n.twin_of)"},
	{"CREATE INDEX", "skein_attachment_digest", "FOR (n:SkeinAttachment) ON (n.collection, n.digest)"},
	{"CREATE INDEX", "skein_chunk_backlog", "FOR (n:SkeinChunk) ON (n.collection, n.backlog)"},
	fullText("skein_terms", "SkeinMessage", "terms"),
}, {
	uniqueKey("skein_memory_chunk", "SkeinMemoryChunk"),
	{"CREATE INDEX", "skein_memory_chunk_backlog", "FOR (n:SkeinMemoryChunk) ON (n.collection, n.backlog)"},
	fullText("skein_memory_tokens", "SkeinMemory", "tokens"),
}, {
	uniqueKey("skein_entity", "SkeinEntity"),
	uniqueKey("skein_task", "SkeinTask"),
	{"CREATE INDEX", "skein_entity_rank", "FOR (n:SkeinEntity) ON (n.collection, n.kind, n.rank)"},
	{"CREATE INDEX", "skein_mention_position", "FOR ()-[x:MENTIONS]-() ON (x.collection, x.entity, x.position)"},
	{"CREATE INDEX", "skein_mention_thread", "FOR ()-[x:MENTIONS]-() ON (x.collection, x.entity, x.thread)"},
	{"CREATE INDEX", "skein_task_position", "FOR (n:SkeinTask) ON (n.collection, n.status, n.position)"},
	{"CREATE INDEX", "skein_task_thread", "FOR (n:SkeinTask) ON (n.collection, n.thread, n.status, n.position)"},
	{"CREATE INDEX", "skein_owed_by", "FOR ()-[x:OWED_BY]-() ON (x.collection, x.person, x.status, x.position)"},
	{"CREATE INDEX", "skein_owed_to", "FOR ()-[x:OWED_TO]-() ON (x.collection, x.person, x.status, x.position)"},
}}

// migrate brings the store whose SkeinStore node has the given id through steps.
func (b *backend) migrate(ctx context.Context, id string, steps [][]index) error {
	rows, err := b.perStatement(neo4j.AccessModeRead)(ctx, `MATCH (s:SkeinStore {collection: '', id: $id}) RETURN max(s.format)`,
		fields{"id": id})
	if err != nil {
		return fmt.Errorf("read the format: %w", err)
	}
	return store.Migrate(rows[0].number(0), steps, func(step []index, reaches int) error {
		for _, ix := range step {
			if err := b.createIndex(ctx, ix); err != nil {
				return err
			}
		}
		if id == storeID { // Only that store has collections.
			if err := b.backfill(ctx, reaches); err != nil {
				return err
			}
		}
		// Another process may have gone further meanwhile.
		_, err := b.perStatement(neo4j.AccessModeWrite)(ctx, `
			MERGE (s:SkeinStore {collection: '', id: $id}) ON CREATE SET s.collections = 0
			SET s.format = CASE WHEN s.format > $format THEN s.format ELSE $format END`,
			fields{"id": id, "format": reaches})
		return err
	})
}

// createIndex returns once the index exists and is filled.
func (b *backend) createIndex(ctx context.Context, ix index) error {
	write := b.perStatement(neo4j.AccessModeWrite)
	_, err := write(ctx, ix.create+" "+ix.name+" IF NOT EXISTS "+ix.definition, nil)
	// IF NOT EXISTS does not cover another process that creates it at the same moment.
	if err == nil || strings.HasSuffix(errorCode(err), "AlreadyExists") {
		_, err = write(ctx, `CALL db.awaitIndex($name)`, fields{"name": ix.name})
	}
	if err != nil {
		return fmt.Errorf("create index %s: %w", ix.name, err)
	}
	return nil
}
