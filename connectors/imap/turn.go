package imap

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/emersion/go-imap/v2"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/internal/checkpoint"
)

// A turn is one call of SyncPart. Its state never runs ahead of the next commit.
type turn struct {
	*Connector
	store  *checkpoint.Store
	stream connectors.Stream
	folder folder
	box    *mailbox

	state   state
	restart bool // the next batch is the first of a new reading
	earlier span // the mail that earlier turns may have emitted
	present int  // how many messages now lie below state.Next

	started time.Time
	result  connectors.Turn
}

func (t *turn) run(ctx context.Context) (err error) {
	t.started = t.now()
	if t.state, err = checkpoint.LoadJSON[state](ctx, t.store, t.stream); err != nil {
		return err
	}
	if t.box, err = t.pool.open(ctx, t.folder.name); err != nil {
		return err
	}
	defer t.box.release()

	for _, step := range []func(context.Context) error{t.begin, t.followLimits, t.readNew, t.syncFlags, t.listExpunged, t.retryRejects, t.backfill, t.relist} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	if t.box.mayBeCapped() && t.result == (connectors.Turn{}) {
		t.result.Paused = t.box.capNotice()
	}
	if checkpoint.JSON(t.state) == t.store.Saved(t.stream) {
		return nil
	}
	return t.commit(ctx, connectors.Batch{})
}

func (t *turn) begin(ctx context.Context) error {
	if t.box.UIDNext == 0 {
		var known imap.UID
		if t.state.Validity == t.box.UIDValidity {
			known = t.state.Next
		}
		if err := t.box.inferUIDNext(ctx, known); err != nil {
			return err
		}
	}
	if t.state.holdsFor(t.box, t.options) {
		t.earlier, t.restart = span{1, t.state.Next}, t.state.revise(t.options)
	} else {
		// After an unreadable cursor too, stored mail may have UIDs that are void now.
		renumbered := t.state.Next != 0 || t.store.WasUnreadable(t.stream)
		t.state = newState(t.box, t.options, renumbered)
		t.restart = true
	}
	// Each way of following flags goes stale while the other is in use.
	if t.box.HighestModSeq == 0 {
		t.state.ModSeq = 0
	} else {
		t.state.Flags = snapshot{}
	}
	return nil
}

// readNew emits the mail that has arrived since the last turn.
func (t *turn) readNew(ctx context.Context) error {
	arrivals := span{t.state.Next, t.box.UIDNext}
	all, err := t.box.search(ctx, arrivals, time.Time{})
	wanted := all
	if err == nil && len(all) > 0 && !t.options.Since.IsZero() {
		wanted, err = t.box.search(ctx, arrivals, t.options.Since)
	}
	if err != nil {
		return err
	}
	t.present = int(t.box.NumMessages) - len(all)
	moveTo := func(next imap.UID) {
		n, _ := slices.BinarySearch(all, next)
		all = all[n:]
		t.state.Next = next
		t.state.Count += n
		t.present += n
	}
	done, err := t.read(ctx, job{uids: wanted, live: true, until: t.sliceEnd(), passed: func(uids []imap.UID) { moveTo(slices.Max(uids) + 1) }})
	if done {
		moveTo(arrivals.end)
	}
	return err
}

// listExpunged lists the folder if its count shows that mail has gone. CONDSTORE
// does not tell of that.
func (t *turn) listExpunged(ctx context.Context) error {
	if t.present == t.state.Count || t.state.Renumbered {
		return nil
	}
	return t.list(ctx)
}

// relist lists a folder that has been read from its beginning.
func (t *turn) relist(ctx context.Context) error {
	if !t.state.Relist || !t.state.isBackfilled() || t.state.Renumbered && len(t.state.Rejects.Unfetched) > 0 {
		return nil
	}
	return t.list(ctx)
}

// list emits a listing, unless it might be incomplete.
func (t *turn) list(ctx context.Context) error {
	if t.box.mayBeCapped() {
		return nil
	}
	uids, err := t.box.search(ctx, span{1, t.box.UIDNext}, time.Time{})
	if err != nil || len(uids) != int(t.box.NumMessages) {
		return err
	}
	listing := connectors.Listing{Place: t.folder.name, ProviderIDs: make([]string, len(uids))}
	for i, uid := range uids {
		listing.ProviderIDs[i] = t.providerID(uid)
	}
	count, _ := slices.BinarySearch(uids, t.state.Next)
	if count > t.state.Count { // mail that was hidden has come into view
		t.state.Unsifted, t.result.More = t.state.Next, true
	}
	t.state.Count, t.state.Relist, t.state.Renumbered = count, false, false
	return t.commit(ctx, connectors.Batch{Listings: []connectors.Listing{listing}})
}

// sliceEnd is when a step that starts now should stop. A folder that is slow to
// check gets as long again, or little would ever be read.
func (t *turn) sliceEnd() time.Time {
	now := t.now()
	return now.Add(max(t.limits.turn, now.Sub(t.started)))
}

// commit emits a batch with the state as its cursor.
func (t *turn) commit(ctx context.Context, batch connectors.Batch) error {
	batch.Stream = t.stream
	batch.Cursor = checkpoint.JSON(t.state)
	batch.Restart = t.restart
	t.restart = false
	return t.store.Commit(ctx, batch)
}

func (t *turn) providerID(uid imap.UID) string { return fmt.Sprintf("%d:%d", t.box.UIDValidity, uid) }

func (t *turn) sighting(uid imap.UID, flags flagSet) connectors.Sighting {
	label := t.folder.label()
	labels := slices.DeleteFunc(flags.labels(), func(l string) bool { return l == label })
	return connectors.Sighting{Place: t.folder.name, ProviderID: t.providerID(uid), Labels: slices.Insert(labels, 0, label)}
}
