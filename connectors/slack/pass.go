package slack

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/internal/checkpoint"
	"github.com/skein/skein/connectors/internal/slackjson"
)

const (
	// threadPagesPerPass ends a pass early if a page of history has many threads.
	threadPagesPerPass = 25
	// maxBatchBytes of files' contents are committed before any more are fetched.
	maxBatchBytes = 16 << 20

	notJoined  = "the app is not in this channel; /invite it there, or leave the channel out"
	notVisible = "the token sees no such channel; check its name, and that private channels or direct messages are turned on if it is one"
)

var errPassOver = errors.New("the pass has read enough")

// A schedule alternates between a channel's newest page and its spans. Slack may allow one request
// a minute, and the backfill would never get it if every run began with the newest page.
type schedule struct {
	// checkedNewest says that the newest page has been read in this run.
	checkedNewest atomic.Bool
	// spanIsNext says that no span was read since the newest page was.
	spanIsNext atomic.Bool
}

func (c *Connector) scheduleOf(channel slackjson.Channel) *schedule {
	sched, _ := c.schedules.LoadOrStore(channel.ID, &schedule{})
	return sched.(*schedule)
}

// A pass reads one page of a channel's history, with its threads.
type pass struct {
	*Connector
	channel slackjson.Channel
	stream  connectors.Stream
	cursors *checkpoint.Tracker

	state       channelCursor
	threadPages int
}

// SyncPart reads a channel's newest page, or else a page of what is still to be read.
func (c *Connector) SyncPart(
	ctx context.Context, part connectors.Stream, cursor connectors.CursorFunc, emit connectors.EmitFunc,
) (connectors.Turn, error) {
	channel, listed := c.names.channels().byPart[part.Name]
	if !listed {
		return connectors.Turn{Paused: notVisible}, nil
	}
	if c.api.mustJoin(channel) {
		return connectors.Turn{Paused: notJoined}, nil
	}
	stream := connectors.Stream{Name: channel.ID, Collection: part.Collection}
	p := pass{Connector: c, channel: channel, stream: stream, cursors: checkpoint.New(cursor, emit)}
	more, err := p.run(ctx)
	switch {
	case errors.Is(err, errPassOver):
		return connectors.Turn{More: true}, nil
	case hasCode(err, "not_in_channel"):
		return connectors.Turn{Paused: notJoined}, nil
	case hasCode(err, "channel_not_found"):
		return connectors.Turn{Paused: notVisible}, nil
	}
	return connectors.Turn{More: more}, err
}

func (p *pass) run(ctx context.Context) (more bool, err error) {
	p.state, err = load[channelCursor](ctx, p.cursors, p.stream, p.since)
	if err != nil {
		return false, err
	}
	sched := p.scheduleOf(p.channel)
	readSpan := len(p.state.Spans) > 0 && (sched.checkedNewest.Load() || sched.spanIsNext.Load())
	if readSpan {
		err = p.readSpan(ctx)
	} else {
		err = p.readNewest(ctx)
	}
	if err != nil {
		return false, err
	}
	sched.spanIsNext.Store(!readSpan)
	if !readSpan {
		sched.checkedNewest.Store(true)
	}
	return len(p.state.Spans) > 0 || !sched.checkedNewest.Load(), nil
}

// commit adds the rows to b and emits it, unless that would change nothing. If the rows' files
// are large, it emits several batches, and only the last one moves the cursor.
func (p *pass) commit(ctx context.Context, b connectors.Batch, rows []*slackjson.Row) error {
	saved := p.cursors.Saved(b.Stream)
	next := b.Cursor
	b.Cursor = saved
	b.Restart = saved == ""
	if self := p.self.Load(); self != nil {
		b.Account = *self
	}
	for _, r := range rows {
		if r.TS < p.since {
			continue
		}
		if err := p.add(ctx, &b, p.channel, r); err != nil {
			return err
		}
		if contentBytes(b.Messages) >= maxBatchBytes {
			if err := p.cursors.Commit(ctx, b); err != nil {
				return err
			}
			b = connectors.Batch{Stream: b.Stream, Cursor: saved, Live: b.Live}
		}
	}
	b.Cursor = next
	if next == saved && len(b.Messages)+len(b.Deleted) == 0 {
		return nil
	}
	return p.cursors.Commit(ctx, b)
}

func contentBytes(messages []connectors.Message) (n int) {
	for i := range messages {
		for _, a := range messages[i].Attachments {
			n += len(a.Content)
		}
	}
	return n
}
