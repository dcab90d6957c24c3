package extract

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
	"github.com/skein/skein/internal/store/feed"
)

// The change feed is in the order of arrival, and extraction goes newest first. So the follower only puts messages
// in a queue of records whose keys sort by date. An entry means "look at this thread", and the marks say what is unread.

const pageSize = 200

// A lane is the first part of a key in the queue. The highest key is taken first.
type lane string

const (
	backlogLane lane = "1/"
	// againLane and retryLane hold what the operator has asked for.
	againLane lane = "2/"
	retryLane lane = "3/"
)

// A ticket is an entry of the queue.
type ticket struct {
	key     string
	message model.ID
}

func (t ticket) isRetry() bool { return strings.HasPrefix(t.key, string(retryLane)) }

func (l lane) key(m *model.Message) string {
	date := m.Date
	if now := time.Now(); date.After(now) { // A false date must not keep a sender ahead of all later mail.
		date = now
	}
	return string(l) + date.UTC().Format("20060102150405/") + m.ID.String()
}

func (l lane) record(m *model.Message) model.Record {
	return model.JSONRecord(model.ExtractionQueueRecord, l.key(m), m.ID)
}

// follower queues a collection's new and edited messages.
func follower(c store.Collection) feed.Follower {
	return feed.Follower{
		Name: "extraction",
		Deliver: func(ctx context.Context, changes []feed.Change, _ func(feed.Cursor) error) error {
			return enqueue(ctx, c, changes)
		},
		// Nothing has to be withdrawn, and starting again costs no tokens, since the marks are kept.
		Reconcile: func(context.Context) error { return nil },
	}
}

func enqueue(ctx context.Context, c store.Collection, changes []feed.Change) error {
	var (
		ids     []model.ID
		records []model.Record
	)
	for _, change := range changes {
		switch {
		case change.Type == model.MessageAdded, change.NewText:
			ids = append(ids, change.ID)
		case change.Type == model.MessageRemoved:
			records = append(records,
				model.Record{Kind: model.ExtractedRecord, Key: change.ID.String()},
				model.Record{Kind: model.SetAsideRecord, Key: change.ID.String()})
		}
	}
	messages, err := c.Messages(ctx, store.Selection{IDs: model.Distinct(ids)})
	if err != nil {
		return err
	}
	for _, m := range messages {
		if !m.Bulk {
			records = append(records, backlogLane.record(m))
		}
	}
	return store.Put(ctx, c, distinct(records)...)
}

// distinct keeps one record for each kind and key.
func distinct(records []model.Record) []model.Record {
	seen := map[string]bool{}
	return slices.DeleteFunc(records, func(r model.Record) bool {
		name := string(r.Kind) + "/" + r.Key
		isRepeat := seen[name]
		seen[name] = true
		return isRepeat
	})
}

// nextTicket returns nil if the queue is empty.
func nextTicket(ctx context.Context, r store.Reader) (*ticket, error) {
	records, err := r.Records(ctx, store.RecordQuery{Kind: model.ExtractionQueueRecord, Scan: true, Backward: true, Limit: 1})
	if err != nil || len(records) == 0 {
		return nil, err
	}
	t := &ticket{key: records[0].Key}
	return t, json.Unmarshal(records[0].Value, &t.message)
}

// dequeue removes a ticket, and the others of its thread.
func dequeue(ctx context.Context, c store.Collection, t *ticket, members []*model.Message) error {
	keys := []string{t.key}
	for _, m := range members {
		keys = append(keys, backlogLane.key(m), againLane.key(m), retryLane.key(m))
	}
	records, err := c.Records(ctx, store.RecordQuery{Kind: model.ExtractionQueueRecord, Keys: keys})
	if err != nil {
		return err
	}
	for i := range records {
		records[i].Value = nil
	}
	return store.Put(ctx, c, distinct(records)...)
}

// requeue deletes the chosen records of a kind whose keys are ids of messages, and queues those messages.
// It returns their number.
func requeue(
	ctx context.Context, c store.Collection, kind model.RecordKind, l lane, choose func(model.Record) bool,
) (int, error) {
	count := 0
	for page, err := range store.RecordPages(ctx, c, kind, "", pageSize) {
		if err != nil {
			return count, err
		}
		var (
			records []model.Record
			keys    []string
		)
		for _, r := range page {
			if choose(r) {
				records = append(records, model.Record{Kind: kind, Key: r.Key})
				keys = append(keys, r.Key)
			}
		}
		messages, err := c.Messages(ctx, store.Selection{IDs: audit.ParseIDs(keys)})
		if err != nil {
			return count, err
		}
		for _, m := range messages {
			records = append(records, l.record(m))
		}
		if err := store.Put(ctx, c, records...); err != nil {
			return count, err
		}
		count += len(messages)
	}
	return count, nil
}

// Again queues the messages that a run has read, to be read once more. It returns their number.
func Again(ctx context.Context, c store.Collection, run string) (int, error) {
	return requeue(ctx, c, model.ExtractedRecord, againLane, func(r model.Record) bool {
		var m mark
		return json.Unmarshal(r.Value, &m) == nil && slices.Contains(m.Runs, run)
	})
}
