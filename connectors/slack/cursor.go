package slack

import (
	"context"
	"fmt"
	"hash/crc32"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/internal/checkpoint"
	"github.com/skein/skein/connectors/internal/slackjson"
)

// A channelCursor is stored under the channel's id, so that it stays when the channel is renamed.
type channelCursor struct {
	// Newest is the latest row that was read. Every earlier row has been read, or is in one of Spans.
	Newest slackjson.TS `json:"newest,omitzero"`
	// Recent is the newest page as it was last seen.
	Recent snapshot `json:"recent,omitempty"`
	// Spans are still to be read, the most urgent first.
	Spans []span `json:"spans,omitempty"`
	// Reconciled is when the latest reading of the whole history began.
	Reconciled time.Time `json:"swept"`
}

// A span is the history between two times, both exclusive. It is read backwards, by lowering Before.
type span struct {
	After  slackjson.TS `json:"after,omitzero"`
	Before slackjson.TS `json:"before"`
	// EditedSince is set where the span was read before, so that only later edits are new.
	EditedSince slackjson.TS `json:"edited_since,omitzero"`
}

// A threadCursor is kept under the channel's id and the root's time.
type threadCursor struct {
	// Began is when the latest reading of the thread began, and Summary what its root said then.
	Began   time.Time    `json:"began"`
	Summary replySummary `json:"shape"`
	// After is how far a reading has come, and zero once it is done.
	After   slackjson.TS `json:"after,omitzero"`
	Replies snapshot     `json:"replies,omitempty"`
}

// A replySummary is what a root says of its replies. A new or deleted reply changes it, but an edit does not.
type replySummary struct {
	Count  int          `json:"n"`
	Latest slackjson.TS `json:"last"`
}

func summaryOf(r *slackjson.Row) replySummary { return replySummary{r.ReplyCount, r.LatestReply} }

// A snapshot records rows as they were last seen. Slack does not report changes, so
// they are found by comparing with it.
type snapshot map[slackjson.TS]rowState

type rowState struct {
	// Sum covers the content, since a bot can rewrite a message without marking an edit.
	Sum     uint32       `json:"sum"`
	Summary replySummary `json:"thread,omitzero"`
	Reply   bool         `json:"reply,omitempty"`
}

func stateOf(r *slackjson.Row) rowState {
	content := fmt.Append(nil, r.Subtype, r.Edited, r.Text, r.Blocks, r.Cards, r.Files())
	return rowState{crc32.ChecksumIEEE(content), summaryOf(r), r.IsReply()}
}

func (snap snapshot) has(r *slackjson.Row) bool {
	known, ok := snap[r.TS]
	return ok && known.Sum == stateOf(r).Sum
}

func snapshotOf(rows []slackjson.Row) snapshot {
	snap := snapshot{}
	for i := range rows {
		snap[rows[i].TS] = stateOf(&rows[i])
	}
	return snap
}

// A stored cursor is valid only for the reader's version and the option Since with which it was made.
type stored[T any] struct {
	Reader int          `json:"reader"`
	Since  slackjson.TS `json:"since,omitzero"`
	At     T            `json:"at"`
}

func encode[T any](cursor T, since slackjson.TS) string {
	return checkpoint.JSON(stored[T]{slackjson.Version, since, cursor})
}

// load returns the zero cursor in place of one that is outdated, so that all is read again.
func load[T any](ctx context.Context, cursors *checkpoint.Tracker, stream connectors.Stream, since slackjson.TS) (T, error) {
	saved, err := checkpoint.LoadJSON[stored[T]](ctx, cursors, stream)
	if err != nil || saved.Reader != slackjson.Version || saved.Since != since {
		var zero T
		return zero, err
	}
	return saved.At, nil
}
