package transfer

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
)

// mergeSystem gives the target's system collection the source's keys, logs, and those of its
// other records that are chosen. It removes nothing, and returns the number of keys changed.
func (t *Transfer) mergeSystem(ctx context.Context, to store.Collection, choose choice) (changed int, err error) {
	from := t.From.System()
	copied := map[string]bool{}
	changed, err = keys.Copy(ctx, from, to, func(k *keys.Key) bool {
		copied[k.ID] = t.coversKey(k)
		return copied[k.ID]
	})
	if err != nil {
		return changed, err
	}
	err = audit.Merge(ctx, from, to, func(e audit.Entry) bool {
		return t.Collection == "" || slices.ContainsFunc(e.IDs, func(id string) bool { return copied[id] })
	})
	if err != nil {
		return changed, err
	}
	ifConcerned := func(ctx context.Context, r store.Reader, theirs model.Record, ours []byte) (bool, error) {
		if !t.concerns(theirs) {
			return false, nil
		}
		return choose(ctx, r, theirs, ours)
	}
	for _, kind := range model.CopyToSystem.Kinds() {
		if err := copyChosen(ctx, from, to, kind, "", ifConcerned); err != nil {
			return changed, err
		}
	}
	prefix := ""
	if t.Collection != "" {
		prefix = audit.ReadsPrefix(t.Collection)
	}
	return changed, copyChosen(ctx, from, to, model.ReadsRecord, prefix, ifAbsent)
}

// coversKey reports whether all that a key reaches is copied. Otherwise it would open the
// target's own collections of those names, or under that prefix.
func (t *Transfer) coversKey(k *keys.Key) bool {
	if k.Provision != nil {
		return t.Collection == ""
	}
	return !slices.ContainsFunc(k.Grants, func(g keys.Grant) bool { return !t.covers(g.Collection) })
}

// concerns reports whether a record of the system collection, such as a run, belongs to what is copied.
func (t *Transfer) concerns(r model.Record) bool {
	var of struct {
		Collection string
		Item       struct{ Collection string }
	}
	if t.Collection == "" {
		return true
	}
	err := json.Unmarshal(r.Value, &of)
	return err == nil && (t.covers(of.Collection) || t.covers(of.Item.Collection))
}
