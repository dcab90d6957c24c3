package imap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/emersion/go-imap/v2"
	"golang.org/x/sync/errgroup"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/mail"
	"github.com/skein/skein/internal/base/parallel"
)

var errDraft = errors.New("the mail is a draft")

// A job is mail to read, in order.
type job struct {
	uids  []imap.UID
	live  bool
	until time.Time // after which no further batch is begun, unless zero
	// passed moves the state past a batch, just before the two are committed.
	passed func([]imap.UID)

	sizes []int64 // of the first uids
}

// A load is one batch on its way from the server to the store.
type load struct {
	uids     []imap.UID
	request  bodyRequest
	unpaid   int64 // bytes downloaded beyond those charged to the budget
	outcomes []*outcome
}

// An outcome is what became of one message. It has a message or a reject, or was filtered out.
type outcome struct {
	flagged
	message               *connectors.Message
	unfetched, unreadable error
}

// read emits a job's mail, and downloads each batch while the one before is
// committed. It reports whether it got to the end; t.result says why not.
func (t *turn) read(ctx context.Context, j job) (done bool, err error) {
	var ready *load
	for {
		next, planErr := t.plan(ctx, &j, ready == nil)
		downloadCtx, cancel := context.WithCancel(ctx)
		var download errgroup.Group
		if next != nil {
			download.Go(func() error { return t.download(downloadCtx, next) })
		}
		if ready != nil {
			if err = t.unload(ctx, ready, &j); err != nil {
				cancel()
			}
		}
		err = cmp.Or(err, planErr, download.Wait())
		cancel()
		if err == nil && next != nil && next.unpaid > 0 {
			err = t.overdraw(ctx, next.unpaid)
		}
		ready = next
		if err != nil || ready == nil {
			return err == nil && len(j.uids) == 0, err
		}
	}
}

// plan takes the next batch off a job and charges it to the budget. It returns nil
// when the job, the time or the budget is at an end, or new mail is waiting.
func (t *turn) plan(ctx context.Context, j *job, first bool) (*load, error) {
	if len(j.uids) == 0 {
		return nil, nil
	}
	if !first && !j.until.IsZero() && (!t.now().Before(j.until) || t.box.hasGrown()) {
		t.result.More = true
		return nil, nil
	}
	if end := min(len(j.uids), t.box.perCommand(t.limits.batchMessages)); end > len(j.sizes) {
		sizes, err := t.box.sizes(ctx, j.uids[len(j.sizes):end])
		if err != nil {
			return nil, err
		}
		j.sizes = append(j.sizes, sizes...)
	}

	l := &load{request: bodyRequest{limit: min(t.limits.message, t.allowance(false))}}
	n := 0
	err := t.spend(ctx, j.live, func(left int64) (total int64) {
		for _, size := range j.sizes {
			cost := min(size, l.request.limit)
			if total+cost > left || n > 0 && total+cost > t.limits.batchBytes {
				break
			}
			n = n + 1
			total = total + cost
			l.request.ranged = l.request.ranged || size > cost
		}
		l.unpaid = -total
		return total
	})
	if err != nil {
		return nil, err
	}
	if n == 0 {
		t.result.Paused = t.budgetNotice(j.live)
		return nil, nil
	}
	l.uids, j.uids, j.sizes = j.uids[:n], j.uids[n:], j.sizes[n:]
	return l, nil
}

// download fetches a load and parses it on the cores that ctx allows. It leaves the state alone.
func (t *turn) download(ctx context.Context, l *load) error {
	var parsers errgroup.Group
	parsers.SetLimit(parallel.Cores(ctx))
	got := func(it item) {
		o := &outcome{flagged: flagged{it.uid, it.flags}}
		l.outcomes = append(l.outcomes, o)
		l.unpaid = l.unpaid + int64(len(it.body))
		parsers.Go(func() error {
			o.message, o.unreadable = t.parse(it, l.request.limit)
			return nil
		})
	}
	failed := func(uid imap.UID, err error) {
		l.outcomes = append(l.outcomes, &outcome{flagged: flagged{uid: uid}, unfetched: err})
	}
	err := t.box.bodies(ctx, l.uids, l.request, got, failed)
	_ = parsers.Wait() // each error is in its outcome
	return err
}

// parse returns nil for a mail that the options filter out.
func (t *turn) parse(it item, limit int64) (_ *connectors.Message, err error) {
	if !it.received.IsZero() && it.received.Before(t.options.Since) {
		return nil, nil
	}
	// All Mail has every saved version of a draft.
	if t.folder.role == imap.MailboxAttrAll && slices.Contains(it.flags.labels(), flagLabels[imap.FlagDraft]) {
		return nil, errDraft
	}
	// Otherwise one message could stop every sync of its folder at the same spot.
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("bug in Skein (%v); please report it", fault)
		}
	}()
	m, err := mail.Read(it.body, it.received)
	if err != nil || t.options.excludesSender(m.From.Address) {
		return nil, err
	}
	if isStandIn(&m) {
		return nil, errStandIn
	}
	m.Partial = m.Partial || int64(len(it.body)) == limit
	if t.folder.role == imap.MailboxAttrJunk {
		m.Verdict = "spam"
	}
	return &m, nil
}

// unload commits a load, together with the state that has passed it.
func (t *turn) unload(ctx context.Context, l *load, j *job) error {
	slices.SortFunc(l.outcomes, func(a, b *outcome) int { return cmp.Compare(a.uid, b.uid) })
	r := &t.state.Rejects
	inLoad := func(uid imap.UID) bool { return slices.Contains(l.uids, uid) }
	r.Unfetched = slices.DeleteFunc(r.Unfetched, inLoad)
	r.Unreadable = slices.DeleteFunc(r.Unreadable, inLoad)

	batch := connectors.Batch{Live: j.live}
	for _, o := range l.outcomes {
		if j.live && t.box.HighestModSeq == 0 {
			t.state.Flags.add(o.uid, o.flags)
		}
		standIn := errors.Is(o.unreadable, errStandIn)
		if standIn { // An older reader took it for a mail.
			batch.Withdrawn = append(batch.Withdrawn, t.sighting(o.uid, o.flags))
		}
		switch {
		case errors.Is(o.unreadable, errDraft), standIn && t.folder.holdsItems():
			batch.LeftOut++
		case o.unfetched != nil:
			r.Unfetched = append(r.Unfetched, o.uid)
			t.retryIn(firstRetry)
			batch.Rejects = append(batch.Rejects, t.reject(o.uid, fmt.Sprintf("%v; it will be asked for again", o.unfetched)))
		case o.unreadable != nil:
			r.Unreadable = append(r.Unreadable, o.uid)
			batch.Rejects = append(batch.Rejects, t.reject(o.uid, o.unreadable.Error()))
		case o.message != nil:
			o.message.Sighting = t.sighting(o.uid, t.flagsToEmit(o.uid, o.flags))
			batch.Messages = append(batch.Messages, *o.message)
		}
	}
	j.passed(l.uids)
	return t.commit(ctx, batch)
}

// flagsToEmit prefers the snapshot to fresher flags. The store must agree with it,
// or the next scan could miss a change.
func (t *turn) flagsToEmit(uid imap.UID, fetched flagSet) flagSet {
	if flags, ok := t.state.Flags.at(uid); ok {
		return flags
	}
	return fetched
}

func (t *turn) reject(uid imap.UID, cause string) connectors.Reject {
	return connectors.Reject{Place: fmt.Sprintf("%s, UID %d", t.folder.name, uid), Cause: cause}
}
