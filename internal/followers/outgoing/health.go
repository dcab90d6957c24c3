package outgoing

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/sources/journal"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/feed"
	"github.com/skein/skein/internal/store/lease"
)

const (
	// untilRestart is the pause of a webhook that has stopped.
	untilRestart = 10 * 365 * 24 * time.Hour
	// settingsRetry is how soon a secret or an address that cannot be read is tried again.
	settingsRetry = time.Minute
)

// errGap is for the operator to settle. Sending every message again could have an agent answer them all.
var errGap = errors.New("its place is lost, as the store was copied while it had changes waiting, or those were pruned; " +
	"rename the webhook to go on from now, and add from_start = true to have every message sent again")

// report logs a failure, puts the webhook's state in the journal, and returns the pause before the next attempt.
func (s *Sender) report(ctx context.Context, err error, pause time.Duration) time.Duration {
	if err == nil {
		err = s.checkSettings() // A missing secret should show before there is anything to send.
	}
	row := s.row()
	if err == nil {
		s.updateJournal(ctx, row)
		return pause
	}
	f := asFailure(err)
	row.Error = f.Error()
	row.Permanent = f.needsUser
	if f.stop {
		pause = untilRestart
		s.Log.Error("an outgoing webhook has stopped", "webhook", s.Name, "error", row.Error)
	} else {
		pause = max(pause, f.retryAfter)
		row.NextRun = time.Now().Add(pause).UTC().Truncate(time.Second)
		s.Log.Warn("an outgoing webhook is failing", "webhook", s.Name, "error", row.Error, "retry_in", pause)
	}
	s.updateJournal(ctx, row)
	return pause
}

func (s *Sender) checkSettings() error {
	_, addressErr := s.Address()
	if err := cmp.Or(addressErr, s.CheckSecret()); err != nil {
		return &failure{error: err, needsUser: true, retryAfter: settingsRetry}
	}
	return nil
}

func asFailure(err error) *failure {
	if errors.Is(err, feed.ErrGap) {
		return &failure{error: errGap, needsUser: true, stop: true}
	}
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	// A query can be valid and still not apply, as from:me does not without own addresses.
	return &failure{error: err, needsUser: usererr.Is(err, usererr.Invalid)}
}

// row returns the webhook's row of the journal as it is when all is well.
func (s *Sender) row() journal.Part {
	return journal.Part{Source: s.Name, Outgoing: true, Collection: s.Collection, Config: s.Config, LastSuccess: s.lastSuccess}
}

// updateJournal writes a failure or a recovery at once, and progress every few seconds.
func (s *Sender) updateJournal(ctx context.Context, row journal.Part) {
	staysWell := row.Error == "" && s.reportedError == ""
	if staysWell && time.Since(s.reportedAt) < journal.Heartbeat {
		return
	}
	if err := s.saveRow(ctx, row); err != nil && ctx.Err() == nil {
		s.Log.Warn("cannot record a webhook's state", "webhook", s.Name, "error", err)
	}
	s.reportedAt = time.Now()
	s.reportedError = row.Error
}

// saveRow writes nothing if the journal is up to date.
func (s *Sender) saveRow(ctx context.Context, row journal.Part) error {
	stored, err := Row(ctx, s.System, s.Settings)
	if err != nil {
		return err
	}
	if !row.LastSuccess.After(stored.LastSuccess) { // It was before a restart, or in another daemon.
		row.LastSuccess = stored.LastSuccess
	}
	waiting, isListing, err := s.follower().Behind(ctx, s.View.Collection)
	if err != nil {
		return err
	}
	row.Waiting = waiting
	if isListing {
		row.Note = "still sending the messages that were stored before it began"
	}
	if row == stored {
		return nil
	}
	return journal.Save(ctx, s.System, journal.Entry{Parts: []journal.Part{row}})
}

// enterInJournal gives the webhook a row, unless it has one that another daemon may be keeping current.
func (s *Sender) enterInJournal(ctx context.Context) error {
	stored, err := Row(ctx, s.System, s.Settings)
	if err != nil || stored.Outgoing && !stored.Removed {
		return err
	}
	return s.saveRow(ctx, s.row())
}

// Row returns a webhook's row of the journal, which is zero if no daemon has run it.
func Row(ctx context.Context, system store.Reader, s Settings) (journal.Part, error) {
	parts, err := journal.Parts(ctx, system, s.Name)
	if err != nil {
		return journal.Part{}, err
	}
	i := slices.IndexFunc(parts, func(p journal.Part) bool { return p.Outgoing && p.Collection == s.Collection })
	if i < 0 {
		return journal.Part{}, nil
	}
	return parts[i], nil
}

// Retire marks the row of a webhook that the config no longer has, and lets the feed prune what it has not sent.
// The cursor stays, so that one which is soon put back misses nothing. Retire does nothing, and reports
// false, while another daemon still runs the webhook.
func Retire(ctx context.Context, h *store.Handle, row journal.Part) (retired bool, err error) {
	follower := followerOf(row.Source)
	isRunning, err := lease.Taken(ctx, h.System(), follower.Lease(row.Collection))
	if err != nil || isRunning {
		return false, err
	}
	c, err := h.Collection(row.Collection)
	if err != nil {
		return false, err
	}
	if err := follower.Suspend(ctx, c); err != nil {
		return false, err
	}
	err = journal.MarkRemoved(ctx, h.System(), func(p journal.Part) bool {
		return p.Outgoing && p.Source == row.Source && p.Collection == row.Collection
	})
	return err == nil, err
}
