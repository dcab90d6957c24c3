package transfer

import (
	"context"
	"reflect"

	"github.com/google/uuid"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/store"
)

// A memory's status follows from all others, so they are read and written together.
var allMemories = store.RecordQuery{Kind: model.MemoryRecord, Scan: true}

// planMemories returns the changes that turn the stored memories into the wanted ones, with
// their nodes, and the number of those that it writes.
func planMemories(ctx context.Context, r store.Reader, stored, wanted values) (_ *model.Changeset, written int, _ error) {
	changes := &model.Changeset{Records: stored.changesTo(wanted, model.MemoryRecord)}
	if changes.Empty() {
		return changes, 0, nil
	}
	drawn, err := memory.Nodes(stored)
	if err != nil {
		return nil, 0, err
	}
	nodes, err := memory.Nodes(wanted)
	if err != nil {
		return nil, 0, err
	}
	for _, record := range changes.Records {
		delete(drawn, record.Key)
		if record.Value != nil {
			written++
		} else if id, err := uuid.Parse(record.Key); err == nil {
			changes.DropMemories = append(changes.DropMemories, id)
		}
	}
	for key, n := range nodes {
		if !reflect.DeepEqual(n, drawn[key]) {
			changes.Memories = append(changes.Memories, n)
		}
	}
	return changes, written, store.Announce(ctx, r, changes, model.MemoryRecord)
}
