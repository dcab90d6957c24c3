package slack

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/internal/slackjson"
)

// threadWatch is how long after its last reply each reconciliation reads a thread again, to find edits.
const threadWatch = 7 * 24 * time.Hour

// syncThread reads a thread if it may have changed. Each has a cursor of its own,
// so a page of history that is read again costs nothing for the threads that are done.
func (p *pass) syncThread(ctx context.Context, root slackjson.TS, summary replySummary, live bool) error {
	stream := connectors.Stream{Name: p.stream.Name + "/" + root.String(), Collection: p.stream.Collection}
	state, err := load[threadCursor](ctx, p.cursors, stream, p.since)
	if err != nil {
		return err
	}
	if p.cursors.Saved(stream) == "" && summary.Latest != 0 && summary.Latest < p.since {
		return nil // All its replies are too old.
	}
	for state.After != 0 || state.Summary != summary || state.needsRecheck(p.state.Reconciled) {
		p.threadPages++
		if p.threadPages > threadPagesPerPass {
			return errPassOver
		}
		if state.After == 0 {
			state.Summary = summary
			state.Began = time.Now().UTC()
			if state.Began.Before(p.state.Reconciled) { // A clock that was set back must not keep the thread due for ever.
				state.Began = p.state.Reconciled
			}
			state.After = root
		}
		pg, err := p.api.replies(ctx, p.channel.ID, root, state.After)
		missing := hasCode(err, "thread_not_found")
		switch {
		case missing && summary.Count > 0:
			return nil // It was deleted a moment ago. The next look at the newest page finds that.
		case err != nil && !missing:
			return err
		}
		changed, gone := state.advance(pg)
		b := connectors.Batch{Stream: stream, Cursor: encode(state, p.since), Live: live}
		for _, ts := range gone {
			b.Deleted = append(b.Deleted, p.channel.Deletion(ts))
		}
		if err := p.commit(ctx, b, changed); err != nil {
			return err
		}
	}
	return nil
}

// needsRecheck reports whether the thread was last read before the latest reconciliation began,
// and had a recent reply at that time.
func (s *threadCursor) needsRecheck(reconciled time.Time) bool {
	return s.Began.Before(reconciled) && s.Summary.Count > 0 && s.Began.Sub(s.Summary.Latest.Time()) < threadWatch
}

// advance moves the cursor past a page. It returns the replies that are new or edited,
// and those that are missing from the time range which the page covers.
func (s *threadCursor) advance(pg page) (changed []*slackjson.Row, gone []slackjson.TS) {
	for i := range pg.rows {
		if !s.Replies.has(&pg.rows[i]) {
			changed = append(changed, &pg.rows[i])
		}
	}
	var end slackjson.TS
	if pg.more {
		end = pg.rows[len(pg.rows)-1].TS
	}
	replies := snapshotOf(pg.rows)
	for _, ts := range slices.Sorted(maps.Keys(s.Replies)) {
		if ts <= s.After || pg.more && ts > end {
			replies[ts] = s.Replies[ts]
		} else if _, present := replies[ts]; !present {
			gone = append(gone, ts)
		}
	}
	s.Replies = replies
	s.After = end
	return changed, gone
}
