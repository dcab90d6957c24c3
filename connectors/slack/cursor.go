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

// A channelCursor is kept under the channel's id, so that it outlasts a renaming.
type channelCursor struct {
	// Newest is the latest row that was read. All before it are read, or in a span.
	Newest slackjson.TS `json:"newest,omitzero"`
	// Recent is the newest page as it was last seen.
	Recent ledger `json:"recent,omitempty"`
	// Spans are still to be walked, the most urgent first.
	Spans []span `json:"spans,omitempty"`
	// Swept is when the latest walk over the whole history began.
	Swept time.Time `json:"swept"`
}

// A span is the history between two times, without them. A walk lowers Before.
type span struct {
	After  slackjson.TS `json:"after,omitzero"`
	Before slackjson.TS `json:"before"`
	// EditedSince is set where the span was read before, so that only later edits are new.
	EditedSince slackjson.TS `json:"edited_since,omitzero"`
}

// A threadCursor is kept under the channel's id and the root's time.
type threadCursor struct {
	// Began is when the latest reading did, and Shape what the root said then.
	Began time.Time `json:"began"`
	Shape shape     `json:"shape"`
	// After is how far a reading has come, and zero once it is done.
	After   slackjson.TS `json:"after,omitzero"`
	Replies ledger       `json:"replies,omitempty"`
}

// A shape is what a root tells of its replies. A new or a deleted one changes it, but an edit does not.
type shape struct {
	Count  int          `json:"n"`
	Latest slackjson.TS `json:"last"`
}

func shapeOf(r *slackjson.Row) shape { return shape{r.ReplyCount, r.LatestReply} }

// A ledger notes rows as they were last seen. Slack has no feed of changes, so
// only a comparison shows them.
type ledger map[slackjson.TS]note

type note struct {
	// Sum covers the content, since a bot can rewrite a message without marking an edit.
	Sum   uint32 `json:"sum"`
	Shape shape  `json:"thread,omitzero"`
	Reply bool   `json:"reply,omitempty"`
}

func noteOf(r *slackjson.Row) note {
	content := fmt.Append(nil, r.Subtype, r.Edited, r.Text, r.Blocks, r.Cards, r.Files())
	return note{crc32.ChecksumIEEE(content), shapeOf(r), r.IsReply()}
}

func (l ledger) has(r *slackjson.Row) bool {
	known, ok := l[r.TS]
	return ok && known.Sum == noteOf(r).Sum
}

func ledgerOf(rows []slackjson.Row) ledger {
	l := ledger{}
	for i := range rows {
		l[rows[i].TS] = noteOf(&rows[i])
	}
	return l
}

// A stored cursor holds only for the reader and the start date that made it.
type stored[T any] struct {
	Reader int          `json:"reader"`
	Since  slackjson.TS `json:"since,omitzero"`
	At     T            `json:"at"`
}

func encode[T any](cursor T, since slackjson.TS) string {
	return checkpoint.JSON(stored[T]{slackjson.Version, since, cursor})
}

// load returns the zero cursor in place of one that is outdated, so that all is read again.
func load[T any](ctx context.Context, store *checkpoint.Store, stream connectors.Stream, since slackjson.TS) (T, error) {
	saved, err := checkpoint.LoadJSON[stored[T]](ctx, store, stream)
	if err != nil || saved.Reader != slackjson.Version || saved.Since != since {
		var zero T
		return zero, err
	}
	return saved.At, nil
}
