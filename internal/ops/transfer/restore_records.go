package transfer

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/people"
	"github.com/skein/skein/internal/store"
)

// restoreKinds returns a step that restores a collection's records of the kinds with some rules, in that order.
func (r *restoration) restoreKinds(rules ...model.RestoreRule) func(context.Context) error {
	conditions := map[model.RecordKind]choice{
		model.SightingRecord:  ifWithdrawal,
		model.SuccessorRecord: r.ifNoCycle,
		model.RejectRecord:    r.ifUnread,
	}
	var kinds []model.RecordKind
	for _, rule := range rules {
		kinds = append(kinds, rule.Kinds()...)
	}
	return func(ctx context.Context) error {
		for _, kind := range kinds {
			if kind.Rules().Copy == model.CopyToSystem {
				continue
			}
			if err := copyChosen(ctx, r.from, r.to, kind, "", restoreChoice(conditions)); err != nil {
				return err
			}
		}
		return nil
	}
}

// restoreChoice chooses records by the restore rule of their kind. conditions has one for
// each kind that is declared [model.RestoreIfChosen].
func restoreChoice(conditions map[model.RecordKind]choice) choice {
	return func(ctx context.Context, to store.Reader, theirs model.Record, ours []byte) (bool, error) {
		rule := theirs.Kind.Rules().Restore
		switch {
		case ours != nil || rule == model.NotRestored:
			return false, nil
		case rule != model.RestoreIfChosen:
			return true, nil
		case conditions[theirs.Kind] == nil:
			return false, fmt.Errorf("the record kind %q has no condition for its restore; add one to package transfer", theirs.Kind)
		}
		return conditions[theirs.Kind](ctx, to, theirs, ours)
	}
}

// ifWithdrawal chooses the records of withdrawn sightings. The others are written again with their messages.
func ifWithdrawal(_ context.Context, _ store.Reader, theirs model.Record, ours []byte) (bool, error) {
	var sighting struct{ Withdrawn time.Time }
	if err := json.Unmarshal(theirs.Value, &sighting); err != nil {
		return false, err
	}
	return ours == nil && !sighting.Withdrawn.IsZero(), nil
}

// ifNoCycle chooses a record that leads from a removed message to its successor, unless the target leads on
// from that successor to another message than the backup does. The two chains together could form a cycle.
func (r *restoration) ifNoCycle(ctx context.Context, to store.Reader, theirs model.Record, ours []byte) (bool, error) {
	successor := string(theirs.Value)
	q := store.RecordQuery{Kind: model.SuccessorRecord, Keys: []string{successor}}
	ourNext, err := valuesOf(ctx, to, q)
	if err != nil || ours != nil {
		return false, err
	}
	if len(ourNext) == 0 {
		return true, nil
	}
	theirNext, err := valuesOf(ctx, r.from, q)
	if err != nil {
		return false, err
	}
	return bytes.Equal(ourNext[successor], theirNext[successor]), nil
}

// ifUnread chooses the rejects of a stream that the target has not read itself. A reject may
// name a message in words that no tombstone knows, so none comes back after a forgetting.
func (r *restoration) ifUnread(ctx context.Context, to store.Reader, theirs model.Record, ours []byte) (bool, error) {
	if err := r.readHistory(ctx, to); err != nil {
		return false, err
	}
	if ours != nil || r.forgotSince() {
		return false, nil
	}
	stream, _, _ := strings.Cut(theirs.Key, "/")
	cursor, err := to.Records(ctx, store.RecordQuery{Kind: model.CursorRecord, Keys: []string{stream}})
	if err != nil {
		return false, err
	}
	return len(cursor) == 0, nil
}

// restoreLinks adds the links between handles that the target has neither joined, parted nor forgotten.
func (r *restoration) restoreLinks(ctx context.Context) error {
	return eachPage(ctx, r.from, model.LinkRecord, "", func(page []model.Record) error {
		return r.update(ctx, func(ctx context.Context, ours store.Reader) (*model.Changeset, error) {
			stored, err := valuesOf(ctx, ours, store.RecordQuery{Kind: model.LinkRecord, Keys: keysOf(page)})
			if err != nil {
				return nil, err
			}
			var (
				links   []people.Link
				handles []string
			)
			for _, record := range page {
				var l people.Link
				if err := json.Unmarshal(record.Value, &l); err != nil {
					return nil, err
				}
				if stored[record.Key] == nil && r.history.Collection.IsZero() {
					links = append(links, l)
					handles = append(handles, l.Ends[0].Handle, l.Ends[1].Handle)
				}
			}
			forgotten, err := r.openTombstones(ctx, ours, nil, handles...)
			if err != nil {
				return nil, err
			}
			links = slices.DeleteFunc(links, func(l people.Link) bool {
				return forgotten.haveSender(l.Ends[0].Handle) || forgotten.haveSender(l.Ends[1].Handle)
			})
			changes := &model.Changeset{}
			return changes, people.PlanLinks(ctx, ours, r.ns, links, changes)
		})
	})
}
