package agentmail

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/skein/skein/connectors"
)

const (
	// overlap is how far before the newest mail news is looked for, since mail does
	// not arrive in the order of its timestamps. The feed tells of any that is later still.
	overlap      = 10 * time.Minute
	pagesPerTurn = 10
	// maxRestarts is how often a walk may lose its page token before that is an error.
	maxRestarts = 2
)

var errTokens = errors.New("AgentMail keeps refusing its own page tokens")

// A walk is a position in a list of messages.
type walk struct {
	After     time.Time `json:"after,omitzero"`
	Ascending bool      `json:"ascending,omitempty"`
	Token     string    `json:"token,omitempty"`
	Restarts  int       `json:"restarts,omitempty"`
	// Reread fetches even the mail that the store has.
	Reread bool `json:"reread,omitempty"`
}

// An audit is a walk over a whole inbox. Its ids would not fit in a cursor, so a
// new process begins it again.
type audit struct {
	walk
	connectors.Listing
}

func (t *turn) listNews(ctx context.Context) error {
	if t.Newest.IsZero() && t.Backfill != nil {
		return nil // The backfill's first page is the news.
	}
	w := t.News
	if w == nil {
		w = &walk{After: t.opts.Since, Ascending: true}
		if recent := t.Newest.Add(-overlap); recent.After(w.After) {
			w.After = recent
		}
	}
	done, err := t.advance(ctx, w, &t.New, t.note)
	t.News = w
	if done || err != nil && w.Token == "" {
		t.News = nil
	}
	return err
}

// listOld goes on with the backfill, or else with an audit if one is due.
func (t *turn) listOld(ctx context.Context) error {
	if t.Backfill != nil {
		done, err := t.advance(ctx, t.Backfill, &t.Old, t.noteOld)
		if done {
			t.Backfill = nil
		}
		return err
	}
	if t.audit == nil {
		if time.Since(t.Audited) < t.opts.Reconcile {
			return nil
		}
		t.audit, t.Spent = &audit{Listing: connectors.Listing{Place: t.part.Name, Started: time.Now()}}, nil
	}
	return t.advanceAudit(ctx, t.audit)
}

// noteOld takes in a mail that the backfill has listed. The feed counts what stays out later.
func (t *turn) noteOld(m *message) {
	t.note(m)
	switch {
	case m.ID == "" || t.opts.tooOld(m):
	case m.standing() == withheld:
		t.leftOut++
	case m.standing() == admitted && t.Backfill.Reread:
		t.Old.add(m.ID)
	}
}

func (t *turn) advanceAudit(ctx context.Context, a *audit) error {
	done, err := t.advance(ctx, &a.walk, &t.Old, func(m *message) { a.ProviderIDs = append(a.ProviderIDs, m.ID) })
	if !done {
		return err
	}
	t.audit, t.Audited = nil, a.Started.UTC()
	if slices.Contains(a.ProviderIDs, "") { // That item could be any of the stored ones.
		reject := connectors.Reject{Place: a.Place, Cause: "AgentMail lists a message without an id, so deletions cannot be told"}
		return t.commit(ctx, connectors.Batch{Rejects: []connectors.Reject{reject}})
	}
	return t.commit(ctx, connectors.Batch{Listings: []connectors.Listing{a.Listing}})
}

// advance sifts the walk's next pages, until they have filled the queue.
func (t *turn) advance(ctx context.Context, w *walk, into *queue, visit func(*message)) (done bool, err error) {
	for n := 0; n < pagesPerTurn && len(*into) < pageSize; n++ {
		items, next, err := t.page(ctx, t.part.Name, *w)
		if isBadToken(err, w.Token) {
			w.Token = ""
			w.Restarts = w.Restarts + 1
			if w.Restarts > maxRestarts {
				return false, errTokens
			}
			continue
		}
		if err == nil {
			err = t.sift(ctx, items, into)
		}
		if err != nil {
			return false, err
		}
		for i := range items {
			visit(&items[i])
		}
		w.Token = next
		if next == "" {
			return true, nil
		}
	}
	return false, nil
}

// page asks for restricted mail too, in order to withdraw it. Where the key may not,
// it goes without: the feed also tells of stored mail that becomes restricted.
func (c *Connector) page(ctx context.Context, inbox string, w walk) (items []message, next string, err error) {
	if !c.includeRefused.Load() {
		items, next, err = c.api.page(ctx, inbox, w, true)
		if !hasStatus(err, http.StatusForbidden) {
			return items, next, err
		}
	}
	items, next, err = c.api.page(ctx, inbox, w, false)
	if !hasStatus(err, http.StatusForbidden) {
		c.includeRefused.Store(true)
	}
	return items, next, err
}

func (c client) page(ctx context.Context, inbox string, w walk, includeRestricted bool) (items []message, next string, err error) {
	query := paging(w.Token)
	if includeRestricted {
		for _, class := range []string{"spam", "blocked", "unauthenticated", "trash"} {
			query.Set("include_"+class, "true")
		}
	}
	if w.Ascending {
		query.Set("ascending", "true")
	}
	if !w.After.IsZero() { // The bound may be exclusive.
		query.Set("after", w.After.Add(-time.Second).UTC().Format(time.RFC3339))
	}
	var page struct {
		Messages []message
		Next     string `json:"next_page_token"`
	}
	err = c.get(ctx, path("inboxes", inbox, "messages"), query, &page)
	if err == nil && page.Messages == nil { // It must not pass for an empty inbox.
		err = errMalformed
	}
	return page.Messages, page.Next, err
}
