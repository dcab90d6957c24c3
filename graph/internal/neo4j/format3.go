package neo4j

import (
	"context"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// fillFormat3 marks the collection's messages and memories, which package graph then indexes again.
func (c *collection) fillFormat3(ctx context.Context) error {
	state, err := c.State(ctx)
	if err != nil {
		return err
	}
	memories, err := c.Records(ctx, store.RecordQuery{Kind: model.MemoryRecord, Scan: true, Limit: 1})
	if err != nil {
		return err
	}
	var marks []string
	if state.Messages > 0 {
		marks = append(marks, recordID(model.ReindexRecord, "messages"))
	}
	if len(memories) > 0 {
		marks = append(marks, recordID(model.ReindexRecord, "memories"))
	}
	// Only format 1 cached the memories.
	_, err = c.writeLocked(ctx, `
		FOREACH (id IN $marks | MERGE (r:SkeinRecord {collection: $collection, id: id}) SET r.value = '{}')
		WITH $cacheLog AS id`+seek("r", "SkeinRecord", "id")+`DELETE r`,
		fields{"marks": marks, "cacheLog": recordID(model.CacheLogRecord, string(model.MemoryRecord))})
	return err
}
