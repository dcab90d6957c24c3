package agentmail

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/skein/skein/connectors"
)

// A feed is a position in an inbox's label events, which come newest first.
type feed struct {
	// Done is the id of the event up to which all are handled.
	Done string `json:"done,omitempty"`
	// Head and Token belong to a read that is on its way back to Done.
	Head  string `json:"head,omitempty"`
	Token string `json:"token,omitempty"`
}

func (f *feed) unfinished() bool { return f != nil && f.Token != "" }

type labelEvent struct {
	ID      string  `json:"event_id"`
	Type    string  `json:"event_type"`
	Message string  `json:"message_id"`
	Label   string  `json:"label"`
	At      instant `json:"event_at"`
}

// readFeed handles a page of events.
func (t *turn) readFeed(ctx context.Context) error {
	var page struct {
		Events []labelEvent
		Next   string `json:"next_page_token"`
	}
	f := *cmp.Or(t.Feed, &feed{})
	switch err := t.api.get(ctx, path("inboxes", t.part.Name, "events"), paging(f.Token), &page); {
	case isBadToken(err, f.Token):
		t.skipFeedTo(f.Head)
		return nil
	case err != nil:
		return err
	case f.Head == "" && len(page.Events) > 0:
		f.Head = page.Events[0].ID
	}
	switch {
	case t.Feed == nil && t.Newest.IsZero(): // The backfill will see what these events did.
		t.Feed = &feed{Done: f.Head}
		return nil
	case t.Feed == nil:
		t.skipFeedTo(f.Head)
		return nil
	}

	end := slices.IndexFunc(page.Events, func(e labelEvent) bool { return e.ID == f.Done })
	if end >= 0 {
		page.Events = page.Events[:end]
	}
	switch err := t.review(ctx, page.Events); {
	case err != nil:
		return err
	case end < 0 && page.Next != "":
		t.Feed = &feed{Done: f.Done, Head: f.Head, Token: page.Next}
	case end < 0 && f.Done != "": // It has expired, and so may later ones.
		t.skipFeedTo(f.Head)
	default:
		t.Feed = &feed{Done: f.Head}
	}
	return nil
}

// skipFeedTo gives up on earlier events, and has an audit find what they did.
func (t *turn) skipFeedTo(id string) {
	t.Feed, t.Audited, t.audit = &feed{Done: id}, time.Time{}, nil
}

// review asks for the present state of the messages that the events name, and of
// those that were being scanned, since a clear verdict makes no event.
func (t *turn) review(ctx context.Context, events []labelEvent) error {
	ids := slices.Clone(t.Scanning[:min(len(t.Scanning), maxBatchGet-pageSize)])
	for _, e := range events {
		if e.Message != "" {
			ids.add(e.Message)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	items, err := t.api.items(ctx, t.part.Name, ids)
	if err == nil {
		err = t.sift(ctx, items, &t.New)
	}
	if err != nil {
		return err
	}
	shown := make(map[string]*message, len(items))
	for i := range items {
		shown[items[i].ID] = &items[i]
	}
	for _, id := range ids {
		if m := shown[id]; m == nil || m.standing() != scanning {
			t.Scanning.remove(id)
		}
	}
	t.leftOut += countWithheld(events)
	return t.withdrawHidden(ctx, events, shown)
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
func (t *turn) withdrawHidden(ctx context.Context, events []labelEvent, shown map[string]*message) error {
	var batch connectors.Batch
	for _, e := range events {
		if e.withholds() && shown[e.Message] == nil {
			batch.Withdrawn = append(batch.Withdrawn, connectors.Sighting{Place: t.part.Name, ProviderID: e.Message, AsOf: e.At.Time})
		}
	}
	if len(batch.Withdrawn) == 0 {
		return nil
	}
	return t.commit(ctx, batch)
}
