package transfer

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/tombstone"
	"github.com/skein/skein/internal/govern/forget"
	"github.com/skein/skein/internal/store"
)

// compareTombstones returns the backup's tombstones for the target to adopt, and notes whether
// the target has others.
func (r *restoration) compareTombstones(ctx context.Context) (foreign forget.Foreign, _ error) {
	theirs, ours, err := r.tombstoneRecords(ctx, model.Format1TombstoneRecord)
	if err != nil {
		return foreign, err
	}
	for key, value := range theirs {
		t := &tombstone.Format1{}
		if err := json.Unmarshal(value, t); err != nil {
			return foreign, fmt.Errorf("read tombstone %s: %w", key, err)
		}
		if ours[key] == nil {
			foreign.Format1 = append(foreign.Format1, t)
		}
	}

	theirs, ours, err = r.tombstoneRecords(ctx, model.TombstoneRecord)
	if err != nil || maps.EqualFunc(theirs, ours, bytes.Equal) {
		return foreign, err
	}
	foreign.Tombstones = map[string]*tombstone.Tombstone{}
	for key, value := range theirs {
		t := &tombstone.Tombstone{}
		if err := json.Unmarshal(value, t); err != nil {
			return foreign, fmt.Errorf("read tombstone %s: %w", key, err)
		}
		if bytes.Equal(value, ours[key]) { // The target has applied it already, but it may lead to a new one.
			t = &tombstone.Tombstone{Leads: t.Leads}
		}
		foreign.Tombstones[key] = t
	}
	return foreign, nil
}

func (r *restoration) tombstoneRecords(ctx context.Context, kind model.RecordKind) (theirs, ours values, err error) {
	all := store.RecordQuery{Kind: kind, Scan: true}
	theirs, err = valuesOf(ctx, r.from, all)
	if err != nil {
		return nil, nil, err
	}
	ours, err = valuesOf(ctx, r.to, all)
	if err != nil {
		return nil, nil, err
	}
	for key, value := range ours {
		r.moreTombstones = r.moreTombstones || !bytes.Equal(value, theirs[key])
	}
	return theirs, ours, nil
}

// bothTombstones are the target's and the backup's. If the backup has a message in spite of its own
// tombstones, that was let in on purpose. So a message stays out only if the target's alone refuse it.
type bothTombstones struct{ ours, theirs *tombstone.Set }

func (r *restoration) openTombstones(
	ctx context.Context, ours store.Reader, messages []*model.Message, handles ...string,
) (both bothTombstones, err error) {
	both.ours, err = tombstone.Open(ctx, r.transfer.To, r.to.Name(), ours)
	if err != nil {
		return both, err
	}
	both.theirs, err = tombstone.Open(ctx, r.transfer.From, r.from.Name(), r.from)
	if err != nil {
		return both, err
	}
	if err := both.ours.LoadFor(ctx, messages, handles...); err != nil {
		return both, err
	}
	return both, both.theirs.LoadFor(ctx, messages, handles...)
}

func (both bothTombstones) keepOut(m *model.Message) bool {
	return both.ours.KeepsOut(m) != tombstone.NotRefused && both.theirs.KeepsOut(m) == tombstone.NotRefused
}

func (both bothTombstones) haveSender(handle string) bool {
	return both.ours.HasSender(handle) && !both.theirs.HasSender(handle)
}
