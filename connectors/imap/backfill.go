package imap

import (
	"context"
	"slices"
	"time"

	"github.com/emersion/go-imap/v2"

	"github.com/skein/skein/connectors"
)

// The wait before an unfetched message is asked for again doubles between these.
const (
	firstRetry = 10 * time.Minute
	lastRetry  = 24 * time.Hour
)

// backfill reads a slice of the older mail, newest first.
func (t *turn) backfill(ctx context.Context) error {
	if t.state.isBackfilled() || t.result != (connectors.Turn{}) {
		return nil
	}
	sifting := t.state.Unsifted != 0
	floor := imap.UID(1)
	mark := &t.state.Unread
	if sifting {
		floor = t.state.Unread
		mark = &t.state.Unsifted
	}
	window, uids, err := t.window(ctx, span{floor, *mark})
	if err == nil && sifting {
		uids, err = t.sift(ctx, window, uids)
	}
	if err != nil {
		return err
	}
	slices.Reverse(uids)
	done, err := t.read(ctx, job{uids: uids, until: t.sliceEnd(), passed: func(uids []imap.UID) { *mark = slices.Min(uids) }})
	if done {
		*mark = window.first
		if t.state.Unsifted <= t.state.Unread {
			t.state.Unsifted = 0
		}
		t.result.More = !t.state.isBackfilled()
	}
	return err
}

// window searches the top of a span, and further down where UIDs are sparse. To
// search all of a large folder in every turn would cost more than its mail.
func (t *turn) window(ctx context.Context, within span) (span, []imap.UID, error) {
	for width := int64(t.limits.window); ; width *= 4 {
		window := span{imap.UID(max(int64(within.end)-width, int64(within.first))), within.end}
		uids, err := t.box.search(ctx, window, t.options.Since)
		if err != nil || window == within || len(uids) >= t.limits.batchMessages {
			return window, uids, err
		}
	}
}

// sift returns those of a window's UIDs that the store lacks. It learns them by
// sending their labels.
func (t *turn) sift(ctx context.Context, window span, uids []imap.UID) ([]imap.UID, error) {
	all, err := t.box.flags(ctx, window, 0)
	if err != nil {
		return nil, err
	}
	for i, m := range all {
		all[i].flags = t.flagsToEmit(m.uid, m.flags)
	}
	unknown := map[string]bool{}
	err = t.relabel(ctx, all, func(s connectors.Sighting) { unknown[s.ProviderID] = true })
	return slices.DeleteFunc(uids, func(uid imap.UID) bool { return !unknown[t.providerID(uid)] }), err
}

// retryRejects asks again for the messages that the server could not send. Only a
// restart clears a reject, and it clears all, so the unreadable are read again too.
func (t *turn) retryRejects(ctx context.Context) error {
	r := &t.state.Rejects
	if len(r.Unfetched) == 0 || t.now().Before(r.Due) || t.result != (connectors.Turn{}) {
		return nil
	}
	wait := min(2*r.Wait, lastRetry)
	t.restart = true
	done, err := t.read(ctx, job{uids: slices.Concat(r.Unfetched, r.Unreadable), passed: func([]imap.UID) {}})
	if done {
		t.retryIn(wait)
	}
	return err
}

func (t *turn) retryIn(wait time.Duration) {
	t.state.Rejects.Wait, t.state.Rejects.Due = wait, t.now().Add(wait).UTC()
}
