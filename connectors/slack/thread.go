package slack

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/internal/slackjson"
)

// threadWatch is how long after its last reply each sweep reads a thread again, for edits.
const threadWatch = 7 * 24 * time.Hour

// syncThread reads a thread if it may have changed. Each has a cursor of its own,
// so a page of history that is read again costs nothing for the threads that are done.
func (t *turn) syncThread(ctx context.Context, root slackjson.TS, current shape, live bool) error {
	stream := connectors.Stream{Name: t.stream.Name + "/" + root.String(), Collection: t.stream.Collection}
	state, err := load[threadCursor](ctx, t.store, stream, t.since)
	if err != nil {
		return err
	}
	if t.store.Saved(stream) == "" && current.Latest != 0 && current.Latest < t.since {
		return nil // All its replies are too old.
	}
	for state.After != 0 || state.Shape != current || state.isWatched(t.state.Swept) {
		t.threadPages++
		if t.threadPages > threadPagesPerTurn {
			return errTurnOver
		}
		if state.After == 0 {
			state.Shape = current
			state.Began = latest(time.Now().UTC(), t.state.Swept)
			state.After = root
		}
		p, err := t.api.replies(ctx, t.channel.ID, root, state.After)
		switch missing := hasCode(err, "thread_not_found"); {
		case missing && current.Count > 0:
			return nil // It went a moment ago, and the next glance tells how.
		case err != nil && !missing:
			return err
		}
		changed, gone := state.advance(p)
		b := connectors.Batch{Stream: stream, Cursor: encode(state, t.since), Live: live}
		for _, ts := range gone {
			b.Deleted = append(b.Deleted, t.channel.Deletion(ts))
		}
		if err := t.commit(ctx, b, changed); err != nil {
			return err
		}
	}
	return nil
}

// latest keeps a clock that was set back from making a thread due for ever.
func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// isWatched reports whether the thread was last read before the sweep began, and was young then.
func (s *threadCursor) isWatched(sweep time.Time) bool {
	return s.Began.Before(sweep) && s.Shape.Count > 0 && s.Began.Sub(s.Shape.Latest.Time()) < threadWatch
}

// advance takes in the next page. It returns the replies that are new or edited,
// and those that have left the stretch which the page covers.
func (s *threadCursor) advance(p page) (changed []*slackjson.Row, gone []slackjson.TS) {
	for i := range p.rows {
		if !s.Replies.has(&p.rows[i]) {
			changed = append(changed, &p.rows[i])
		}
	}
	var end slackjson.TS
	if p.more {
		end = p.rows[len(p.rows)-1].TS
	}
	replies := ledgerOf(p.rows)
	for _, ts := range slices.Sorted(maps.Keys(s.Replies)) {
		if ts <= s.After || p.more && ts > end {
			replies[ts] = s.Replies[ts]
		} else if _, present := replies[ts]; !present {
			gone = append(gone, ts)
		}
	}
	s.Replies = replies
	s.After = end
	return changed, gone
}
