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
func (p *pass) backfill(ctx context.Context) error {
	if p.state.isBackfilled() || p.result != (connectors.Turn{}) {
		return nil
	}
	rechecking := p.state.Unchecked != 0
	floor := imap.UID(1)
	mark := &p.state.Unread
	if rechecking {
		floor = p.state.Unread
		mark = &p.state.Unchecked
	}
	window, uids, err := p.window(ctx, span{floor, *mark})
	if err != nil {
		return err
	}
	if rechecking {
		uids, err = p.findMissing(ctx, window, uids)
		if err != nil {
			return err
		}
	}
	slices.Reverse(uids)
	done, err := p.read(ctx, job{uids: uids, until: p.stepDeadline(), passed: func(uids []imap.UID) { *mark = slices.Min(uids) }})
	if done {
		*mark = window.first
		if p.state.Unchecked <= p.state.Unread {
			p.state.Unchecked = 0
		}
		p.result.More = !p.state.isBackfilled()
	}
	return err
}

// window searches the highest UIDs of a span, and widens the search until it finds a batch of mail.
// To search all of a large folder in every pass would cost more than downloading its mail.
func (p *pass) window(ctx context.Context, within span) (span, []imap.UID, error) {
	for width := int64(p.limits.window); ; width *= 4 {
		window := span{imap.UID(max(int64(within.end)-width, int64(within.first))), within.end}
		uids, err := p.box.search(ctx, window, p.options.Since)
		if err != nil || window == within || len(uids) >= p.limits.batchMessages {
			return window, uids, err
		}
	}
}

// findMissing returns those of a window's UIDs that the store lacks. It emits their labels,
// and Skein calls OnUnknown for each that it does not have.
func (p *pass) findMissing(ctx context.Context, window span, uids []imap.UID) ([]imap.UID, error) {
	all, err := p.box.flags(ctx, window, 0)
	if err != nil {
		return nil, err
	}
	for i, m := range all {
		all[i].flags = p.flagsToEmit(m.uid, m.flags)
	}
	unknown := map[string]bool{}
	err = p.relabel(ctx, all, func(s connectors.Sighting) { unknown[s.ProviderID] = true })
	return slices.DeleteFunc(uids, func(uid imap.UID) bool { return !unknown[p.providerID(uid)] }), err
}

// retryRejects asks again for the messages that the server could not send. Only Batch.Restart
// clears rejects, and it clears all of a folder's, so the unreadable messages are read again too.
func (p *pass) retryRejects(ctx context.Context) error {
	r := &p.state.Rejects
	if len(r.Unfetched) == 0 || p.now().Before(r.Due) || p.result != (connectors.Turn{}) {
		return nil
	}
	wait := min(2*r.Wait, lastRetry)
	p.restart = true
	done, err := p.read(ctx, job{uids: slices.Concat(r.Unfetched, r.Unreadable), passed: func([]imap.UID) {}})
	if done {
		p.retryIn(wait)
	}
	return err
}

func (p *pass) retryIn(wait time.Duration) {
	p.state.Rejects.Wait = wait
	p.state.Rejects.Due = p.now().Add(wait).UTC()
}
