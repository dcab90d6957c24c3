package sink

import (
	"context"
	"strconv"
	"time"

	"github.com/skein/skein/internal/base/model"
)

// The clocks of two time zones differ by a multiple of zoneStep, and by at most zoneSpan.
const (
	zoneStep = 15 * time.Minute
	zoneSpan = 26 * time.Hour
)

// separateAccounts keeps the messages apart that two accounts have under one id. An export
// need not name its account, so the time of sending tells them apart. The first message
// keeps the id as it is, and any other gets it with a suffix.
func (x *chatIDs) separateAccounts(ctx context.Context, lines []line) error {
	var keys []string
	var ids []model.ID
	look := func(kind, id string, sent time.Time) {
		keys = append(keys, sentKey(kind, id))
		ids = append(ids, x.ns.Message(kind, id), x.ns.Message(kind, suffixed(id, sentSuffix(sent))))
	}
	for _, m := range lines {
		look(m.Kind, m.MessageID, m.Date)
		for _, parent := range m.Claims.Parents {
			look(m.Kind, parent, m.origin.InReplyToDate)
		}
	}
	if err := x.loadRecords(ctx, keys); err != nil {
		return err
	}
	if err := x.loadMessages(ctx, ids); err != nil {
		return err
	}

	for _, m := range lines {
		claims := m.Claims
		if parentSent := m.origin.InReplyToDate; !parentSent.IsZero() {
			claims.Parents = mapIDs(claims.Parents, func(id string) string { return x.sentAt(m.Kind, id, parentSent) })
		}
		setIDs(m.Copy, x.sentAt(m.Kind, m.MessageID, m.Date), claims)
	}
	return nil
}

// sentKey is the key of the record that says when the first message under an id was sent.
func sentKey(kind, id string) string { return model.Digest("sent", kind, id) }

// sentAt returns the stored id of the message that was sent at some time under an id.
func (x *chatIDs) sentAt(kind, id string, sent time.Time) string {
	other := suffixed(id, sentSuffix(sent))
	if x.message(kind, other) != nil {
		return other
	}
	// Lines from an export or from a store of format 1 came without records.
	first := sent
	if m := x.message(kind, id); m != nil {
		first = m.Date
	}
	first, err := time.Parse(time.RFC3339, x.recordOnce(sentKey(kind, id), first.Format(time.RFC3339)))
	if err != nil || !isSameInSomeZone(first, sent) {
		return other
	}
	return id
}

// isSameInSomeZone allows for an export that is read again in another time zone.
func isSameInSomeZone(a, b time.Time) bool {
	gap := a.Truncate(time.Second).Sub(b.Truncate(time.Second)).Abs()
	return gap%zoneStep == 0 && gap <= zoneSpan
}

func sentSuffix(sent time.Time) string { return strconv.FormatInt(sent.Unix(), 10) }
