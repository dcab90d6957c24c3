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
	// overlap is how long before the newest known mail the search for new mail begins, since mail does
	// not arrive in the order of its timestamps. The label events show any that is later still.
	overlap      = 10 * time.Minute
	pagesPerPass = 10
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

// A reconciliation is a walk over a whole inbox, which finds deleted mail. Its ids would not
// fit in a cursor, so they are kept in memory, and a new process starts it again.
type reconciliation struct {
	walk
	connectors.Listing
}

func (p *pass) listNew(ctx context.Context) error {
	if p.Newest.IsZero() && p.Backfill != nil {
		return nil // The backfill's first page has the newest mail.
	}
	w := p.Recent
	if w == nil {
		w = &walk{After: p.opts.Since, Ascending: true}
		if recent := p.Newest.Add(-overlap); recent.After(w.After) {
			w.After = recent
		}
	}
	done, err := p.advance(ctx, w, &p.New, p.noteDate)
	p.Recent = w
	if done || err != nil && w.Token == "" {
		p.Recent = nil
	}
	return err
}

// listOld goes on with the backfill, or else with a reconciliation if one is due.
func (p *pass) listOld(ctx context.Context) error {
	if p.Backfill != nil {
		done, err := p.advance(ctx, p.Backfill, &p.Old, p.noteOld)
		if done {
			p.Backfill = nil
		}
		return err
	}
	if p.reconciliation == nil {
		if time.Since(p.Reconciled) < p.opts.Reconcile {
			return nil
		}
		p.reconciliation = &reconciliation{Listing: connectors.Listing{Place: p.part.Name, Started: time.Now()}}
		p.Incomplete = nil
	}
	return p.advanceReconciliation(ctx, p.reconciliation)
}

// noteOld handles a mail that the backfill has listed. Mail that is withheld later is counted from the label events.
func (p *pass) noteOld(m *message) {
	p.noteDate(m)
	switch {
	case m.ID == "" || p.opts.tooOld(m):
	case m.status() == withheld:
		p.leftOut++
	case m.status() == admitted && p.Backfill.Reread:
		p.Old.add(m.ID)
	}
}

func (p *pass) advanceReconciliation(ctx context.Context, a *reconciliation) error {
	done, err := p.advance(ctx, &a.walk, &p.Old, func(m *message) { a.ProviderIDs = append(a.ProviderIDs, m.ID) })
	if !done {
		return err
	}
	p.reconciliation = nil
	p.Reconciled = a.Started.UTC()
	if slices.Contains(a.ProviderIDs, "") { // That item could be any of the stored ones.
		reject := connectors.Reject{Place: a.Place, Cause: "AgentMail lists a message without an id, so deletions cannot be told"}
		return p.commit(ctx, connectors.Batch{Rejects: []connectors.Reject{reject}})
	}
	return p.commit(ctx, connectors.Batch{Listings: []connectors.Listing{a.Listing}})
}

// advance reads the walk's next pages until the queue is full, and calls visit for each message.
func (p *pass) advance(ctx context.Context, w *walk, into *queue, visit func(*message)) (done bool, err error) {
	for n := 0; n < pagesPerPass && len(*into) < pageSize; n++ {
		items, next, err := p.page(ctx, p.part.Name, *w)
		if isBadToken(err, w.Token) {
			w.Token = ""
			w.Restarts++
			if w.Restarts > maxRestarts {
				return false, errTokens
			}
			continue
		}
		if err != nil {
			return false, err
		}
		if err := p.commitListed(ctx, items, into); err != nil {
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

// page also asks for spam and other restricted mail, in order to withdraw it. If the key may not
// do that, it asks without: the label events also show stored mail that becomes restricted.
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

func (c client) page(
	ctx context.Context, inbox string, w walk, includeRestricted bool,
) (items []message, next string, err error) {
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
	if err := c.get(ctx, path("inboxes", inbox, "messages"), query, &page); err != nil {
		return nil, "", err
	}
	if page.Messages == nil { // Taken for an empty inbox, this would remove all its sightings.
		return nil, "", errMalformed
	}
	return page.Messages, page.Next, nil
}
