package backlog

import (
	"fmt"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// refusalPrefix starts the keys of the rejects that name a message or a memory with a refused chunk.
const refusalPrefix = "embedding/"

const refusalCause = "the embedding server refused a passage (%s), which is stored and found by its words only; " +
	"another model or `skein embed --reset` tries it again"

// refusalRecords returns a reject for each message or memory with a chunk that the server refused.
// causes is keyed by the index in chunks.
func refusalRecords(chunks []store.Pending, causes map[int]string) (records []model.Record) {
	listed := map[model.ID]bool{}
	for i, chunk := range chunks {
		owner := chunk.Message
		place := "message " + owner.String()
		if chunk.Memory != model.None {
			owner = chunk.Memory
			place = "memory " + owner.String()
		}
		cause, refused := causes[i]
		if !refused || listed[owner] {
			continue
		}
		listed[owner] = true
		reject := model.Reject{Source: "embedding", Place: place, Time: model.Now(), Cause: fmt.Sprintf(refusalCause, cause)}
		records = append(records, model.JSONRecord(model.RejectRecord, refusalPrefix+owner.String(), reject))
	}
	return records
}
