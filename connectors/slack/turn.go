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
	// threadPagesPerTurn ends a turn within a page of history that has many threads.
	threadPagesPerTurn = 25
	// maxBatchBytes of files' contents are committed before any more are fetched.
	maxBatchBytes = 16 << 20

	notJoined  = "the app is not in this channel; /invite it there, or leave the channel out"
	notVisible = "the token sees no such channel; check its name, and that private channels or direct messages are turned on if it is one"
)

var errTurnOver = errors.New("the turn is over")

// A pace makes glances and walks take turns. At one request a minute, glances
// would otherwise leave none for the backfill.
type pace struct {
	// current says that the channel has had its glance in this run.
	current atomic.Bool
	// walkOwed says that no page was walked since the last glance.
	walkOwed atomic.Bool
}

func (c *Connector) paceOf(channel slackjson.Channel) *pace {
	p, _ := c.paces.LoadOrStore(channel.ID, &pace{})
	return p.(*pace)
}

// A turn reads one page of a channel's history, with its threads.
type turn struct {
	*Connector
	channel slackjson.Channel
	stream  connectors.Stream
	store   *checkpoint.Store

	state       channelCursor
	threadPages int
}

// SyncPart reads a channel's newest page, or else a page of what is still to be read.
func (c *Connector) SyncPart(ctx context.Context, part connectors.Stream, cursor connectors.CursorFunc, emit connectors.EmitFunc) (connectors.Turn, error) {
	channel, listed := c.names.channels().byPart[part.Name]
	if !listed {
		return connectors.Turn{Paused: notVisible}, nil
	} else if c.api.isBot() && !channel.Joined && !channel.IM && !channel.GroupIM {
		return connectors.Turn{Paused: notJoined}, nil
	}
	stream := connectors.Stream{Name: channel.ID, Collection: part.Collection}
	t := turn{Connector: c, channel: channel, stream: stream, store: checkpoint.New(cursor, emit)}
	more, err := t.take(ctx)
	switch {
	case errors.Is(err, errTurnOver):
		return connectors.Turn{More: true}, nil
	case hasCode(err, "not_in_channel"):
		return connectors.Turn{Paused: notJoined}, nil
	case hasCode(err, "channel_not_found"):
		return connectors.Turn{Paused: notVisible}, nil
	}
	return connectors.Turn{More: more}, err
}

func (t *turn) take(ctx context.Context) (more bool, err error) {
	t.state, err = load[channelCursor](ctx, t.store, t.stream, t.since)
	if err != nil {
		return false, err
	}
	p := t.paceOf(t.channel)
	walk := len(t.state.Spans) > 0 && (p.current.Load() || p.walkOwed.Load())
	if walk {
		err = t.walk(ctx)
	} else {
		err = t.glance(ctx)
	}
	if err != nil {
		return false, err
	}
	p.walkOwed.Store(!walk)
	if !walk {
		p.current.Store(true)
	}
	return len(t.state.Spans) > 0 || !p.current.Load(), nil
}

// commit adds the rows to b, and emits it unless it is empty and its cursor is
// still the saved one. Large files go ahead, under the saved cursor.
func (t *turn) commit(ctx context.Context, b connectors.Batch, rows []*slackjson.Row) error {
	saved := t.store.Saved(b.Stream)
	next := b.Cursor
	b.Cursor = saved
	b.Restart = saved == ""
	for _, r := range rows {
		if r.TS < t.since {
			continue
		}
		if err := t.add(ctx, &b, t.channel, r); err != nil {
			return err
		}
		if contentBytes(b.Messages) >= maxBatchBytes {
			if err := t.store.Commit(ctx, b); err != nil {
				return err
			}
			b = connectors.Batch{Stream: b.Stream, Cursor: saved, Live: b.Live}
		}
	}
	b.Cursor = next
	if next == saved && len(b.Messages)+len(b.Deleted) == 0 {
		return nil
	}
	return t.store.Commit(ctx, b)
}

func contentBytes(messages []connectors.Message) (n int) {
	for i := range messages {
		for _, a := range messages[i].Attachments {
			n += len(a.Content)
		}
	}
	return n
}
