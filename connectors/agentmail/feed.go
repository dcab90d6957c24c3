package agentmail

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/skein/skein/connectors"
)

// A feedPosition is a position in an inbox's label events, which come newest first.
type feedPosition struct {
	// Done is the id of the newest event that has been handled, with all before it.
	Done string `json:"done,omitempty"`
	// While a read is on its way back to Done, Head is the event at which it began, and Token names its next page.
	Head  string `json:"head,omitempty"`
	Token string `json:"token,omitempty"`
}

func (f *feedPosition) unfinished() bool { return f != nil && f.Token != "" }

type labelEvent struct {
	ID      string      `json:"event_id"`
	Type    string      `json:"event_type"`
	Message string      `json:"message_id"`
	Label   string      `json:"label"`
	At      lenientTime `json:"event_at"`
}

// readFeed handles a page of events.
func (p *pass) readFeed(ctx context.Context) error {
	var page struct {
		Events []labelEvent
		Next   string `json:"next_page_token"`
	}
	f := *cmp.Or(p.Feed, &feedPosition{})
	switch err := p.api.get(ctx, path("inboxes", p.part.Name, "events"), paging(f.Token), &page); {
	case isBadToken(err, f.Token):
		p.skipFeedTo(f.Head)
		return nil
	case err != nil:
		return err
	case f.Head == "" && len(page.Events) > 0:
		f.Head = page.Events[0].ID
	}
	switch {
	case p.Feed == nil && p.Newest.IsZero(): // The backfill will see what these events did.
		p.Feed = &feedPosition{Done: f.Head}
		return nil
	case p.Feed == nil:
		p.skipFeedTo(f.Head)
		return nil
	}

	end := slices.IndexFunc(page.Events, func(e labelEvent) bool { return e.ID == f.Done })
	if end >= 0 {
		page.Events = page.Events[:end]
	}
	if err := p.refresh(ctx, page.Events); err != nil {
		return err
	}
	switch {
	case end < 0 && page.Next != "":
		p.Feed = &feedPosition{Done: f.Done, Head: f.Head, Token: page.Next}
	case end < 0 && f.Done != "": // That event has expired, and later ones may have too.
		p.skipFeedTo(f.Head)
	default:
		p.Feed = &feedPosition{Done: f.Head}
	}
	return nil
}

// skipFeedTo gives up on the events before id, and makes a reconciliation due to find what they changed.
func (p *pass) skipFeedTo(id string) {
	p.Feed = &feedPosition{Done: id}
	p.Reconciled = time.Time{}
	p.reconciliation = nil
}

// refresh asks for the present state of the messages that the events name, and of
// those that were being scanned, since a clear verdict makes no event.
func (p *pass) refresh(ctx context.Context, events []labelEvent) error {
	ids := slices.Clone(p.Scanning[:min(len(p.Scanning), maxBatchGet-pageSize)])
	for _, e := range events {
		if e.Message != "" {
			ids.add(e.Message)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	items, err := p.api.items(ctx, p.part.Name, ids)
	if err != nil {
		return err
	}
	if err := p.commitListed(ctx, items, &p.New); err != nil {
		return err
	}
	shown := make(map[string]*message, len(items))
	for i := range items {
		shown[items[i].ID] = &items[i]
	}
	for _, id := range ids {
		if m := shown[id]; m == nil || m.status() != scanning {
			p.Scanning.remove(id)
		}
	}
	p.leftOut += countWithheld(events)
	return p.withdrawHidden(ctx, events, shown)
}

// countWithheld returns how many mails the events give a label that keeps them out.
func countWithheld(events []labelEvent) int {
	var ids queue
	for _, e := range events {
		if e.withholds() {
			ids.add(e.Message)
		}
	}
	return len(ids)
}

func (e labelEvent) withholds() bool {
	return e.Type == "label.added" && isWithheldLabel(e.Label) && e.Message != ""
}

// withdrawHidden withdraws the messages that a new label has hidden from the key.
func (p *pass) withdrawHidden(ctx context.Context, events []labelEvent, shown map[string]*message) error {
	var batch connectors.Batch
	for _, e := range events {
		if e.withholds() && shown[e.Message] == nil {
			batch.Withdrawn = append(batch.Withdrawn, connectors.Sighting{Place: p.part.Name, ProviderID: e.Message, AsOf: e.At.Time})
		}
	}
	if len(batch.Withdrawn) == 0 {
		return nil
	}
	return p.commit(ctx, batch)
}
