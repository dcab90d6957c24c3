package sink

import (
	"context"
	"reflect"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/export"
	"github.com/skein/skein/internal/domain/gate"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
)

const policyRefused = "the export's policy differs from that of this collection, which is in use, and was not applied; " +
	"read it in the file, and set what you want of it with `skein policy set`"

// planPolicy gives an export's policy to a collection that has no policy and no content yet, and reports whether it
// has. Any other collection keeps its own, since a file could loosen the gate, or shorten the retention and
// so delete mail. If the two differ, a reject says so.
func (c *commit) planPolicy(ctx context.Context, r store.Reader, changes *model.Changeset) (applied bool, _ error) {
	theirs := c.imported.Policy
	if theirs == nil {
		return false, nil
	}
	ours, err := gate.Load(ctx, r)
	if err != nil {
		return false, err
	}
	empty, err := store.IsEmpty(ctx, r)
	if err != nil {
		return false, err
	}
	record := theirs.Record()
	own, err := r.Records(ctx, store.RecordQuery{Kind: record.Kind, Keys: []string{record.Key}})
	if err != nil {
		return false, err
	}
	if empty && len(own) == 0 {
		changes.Records = append(changes.Records, record)
		return true, nil
	}
	if !reflect.DeepEqual(ours.WithDefaults(), theirs.WithDefaults()) {
		c.reject(c.policyPlace, policyRefused)
	}
	return false, nil
}

// writeMemories commits the memories that a batch brings from an export, with the batch's cursor.
// They need a transaction after that of the messages, in which they can find their sources.
func (r *run) writeMemories(ctx context.Context, collection store.Collection, c *commit) (Summary, error) {
	r.importing.Lock()
	defer r.importing.Unlock()
	history := r.histories[collection.Name()]
	if history == nil {
		history = audit.NewHistory()
		r.histories[collection.Name()] = history
	}
	if err := history.Read(ctx, collection); err != nil { // Most of the log is thus read without the lock.
		return Summary{}, err
	}

	var counts export.MemoryCounts
	err := r.update(ctx, collection, func(ctx context.Context, reader store.Reader, changes *model.Changeset) (err error) {
		if err := c.planCursor(ctx, reader, changes); err != nil {
			return err
		}
		if err := history.Read(ctx, reader); err != nil {
			return err
		}
		in := export.MemoryImport{Namespace: c.ns, Memories: c.imported.Memories, Forgotten: history.Memories}
		counts, err = in.Plan(ctx, reader, changes)
		return err
	})
	if err != nil {
		return Summary{}, err
	}
	return Summary{Memories: counts.Added, Unchanged: counts.Unchanged, Forgotten: counts.Forgotten}, nil
}
