package slack

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/internal/slackjson"
)

const (
	// clockSlack is how far Slack's clock may be behind ours.
	clockSlack = 10 * time.Minute
	// minRetention is the shortest time after which a workspace drops messages by itself.
	minRetention = 24 * time.Hour
	// lookback is how far before since roots are looked at, for the replies that they got after it.
	lookback = 90 * 24 * time.Hour
)

// floor is where history is listed from, or zero for its beginning.
func (c *Connector) floor() slackjson.TS { return slackjson.At(c.since.Time().Add(-lookback)) }

// glance compares the channel's newest page with the last one, and plans the walks
// for what that does not show. Threads come first, so the cursor passes no unread one.
func (t *turn) glance(ctx context.Context) error {
	p, err := t.api.newest(ctx, t.channel.ID, t.floor())
	if err != nil {
		return err
	}
	before := t.state.Recent
	recent := ledgerOf(p.rows)
	b := connectors.Batch{Stream: t.stream, Live: !t.state.Swept.IsZero()}

	var changed []*slackjson.Row
	for i := range p.rows {
		r := &p.rows[i]
		if !before.has(r) {
			changed = append(changed, r)
		}
		if !r.IsReply() && shapeOf(r) != before[r.TS].Shape {
			if err := t.syncThread(ctx, r.TS, shapeOf(r), b.Live); err != nil {
				return err
			}
		}
	}
	for _, ts := range slices.Sorted(maps.Keys(before)) {
		// A reply that was also sent to the channel can leave it and stay in its thread.
		if _, present := recent[ts]; present || before[ts].Reply || !p.proves(ts) {
			continue
		}
		b.Deleted = append(b.Deleted, t.channel.Deletion(ts))
		if err := t.syncThread(ctx, ts, shape{}, b.Live); err != nil {
			return err
		}
	}
	t.state.Recent = recent
	t.plan(p)
	b.Cursor = encode(t.state, t.since)
	return t.commit(ctx, b, changed)
}

// proves reports whether a message that the newest page lacks was deleted. The
// oldest messages also vanish when a plan hides them or a retention policy drops them.
func (p page) proves(ts slackjson.TS) bool {
	return len(p.rows) > 0 && p.rows[0].TS < ts || !p.more && time.Since(ts.Time()) < minRetention-clockSlack
}

// plan adds a span for what lies between the newest page and what was read
// before, or else one for a sweep that is due.
func (t *turn) plan(newest page) {
	s := &t.state
	if newest.more && newest.rows[0].TS > s.Newest {
		s.Spans = slices.Insert(s.Spans, 0, span{After: max(s.Newest, t.floor()-1), Before: newest.rows[0].TS})
	}
	if len(newest.rows) > 0 {
		s.Newest = max(s.Newest, newest.rows[len(newest.rows)-1].TS)
	}
	if s.Swept.IsZero() {
		s.Swept = time.Now().UTC()
	} else if len(s.Spans) == 0 && s.Newest != 0 && time.Since(s.Swept) >= t.reconcile {
		s.Spans = []span{{After: max(0, t.floor()-1), Before: s.Newest + 1, EditedSince: slackjson.At(s.Swept.Add(-clockSlack))}}
		s.Swept = time.Now().UTC()
	}
}

// walk reads the newest page of the first span.
func (t *turn) walk(ctx context.Context) error {
	s := &t.state.Spans[0]
	p, err := t.api.history(ctx, t.channel.ID, s.After, s.Before)
	if err != nil {
		return err
	}
	var changed []*slackjson.Row
	for i := range p.rows {
		r := &p.rows[i]
		mayDiffer := r.Edited.TS >= s.EditedSince || r.Deletes() != 0 || r.HasDeletedFiles()
		if mayDiffer && !t.state.Recent.has(r) {
			changed = append(changed, r)
		}
		if !r.IsReply() && (r.ThreadTS != 0 || r.ReplyCount > 0) {
			if err := t.syncThread(ctx, r.TS, shapeOf(r), false); err != nil {
				return err
			}
		}
	}
	if p.more {
		s.Before = p.rows[0].TS
	} else {
		t.state.Spans = t.state.Spans[1:]
	}
	return t.commit(ctx, connectors.Batch{Stream: t.stream, Cursor: encode(t.state, t.since)}, changed)
}
