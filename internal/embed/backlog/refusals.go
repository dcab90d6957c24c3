package backlog

import (
	"context"
	"fmt"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// refusalPrefix starts the keys of the rejects that name a message with a refused chunk.
const refusalPrefix = "embedding/"

// refusalRecords returns a reject for each message with a chunk that the server refused.
// causes is keyed by the index in chunks.
func refusalRecords(chunks []store.Pending, causes map[int]string) (records []model.Record) {
	listed := map[model.ID]bool{}
	for i, chunk := range chunks {
		cause, refused := causes[i]
		if !refused || listed[chunk.Message] {
			continue
		}
		listed[chunk.Message] = true
		records = append(records, model.JSONRecord(model.RejectRecord, refusalPrefix+chunk.Message.String(), model.Reject{
			Source: "embedding", Place: "message " + chunk.Message.String(), Time: model.Now(),
			Cause: fmt.Sprintf("the embedding server refused a passage (%s), which is stored and found by its words only; another model or `skein embed --reset` tries it again", cause),
		}))
	}
	return records
}

// dropRefusals returns the records that delete all such rejects.
func dropRefusals(ctx context.Context, r store.Reader) ([]model.Record, error) {
	records, err := r.Records(ctx, store.RecordQuery{Kind: model.RejectRecord, Scan: true, Prefix: refusalPrefix})
	if err != nil {
		return nil, err
	}
	for i := range records {
		records[i].Value = nil
	}
	return records, nil
}
