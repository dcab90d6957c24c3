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
	// lookback is how long before Options.Since a thread may have begun and still have its later replies read.
	lookback = 90 * 24 * time.Hour
)

// floor is where history is listed from, or zero for its beginning.
func (c *Connector) floor() slackjson.TS { return slackjson.At(c.since.Time().Add(-lookback)) }

// readNewest compares the channel's newest page with its snapshot, and plans spans for what lies
// beyond that page. Threads are synced first, so that the cursor never passes an unread one.
func (p *pass) readNewest(ctx context.Context) error {
	pg, err := p.api.newest(ctx, p.channel.ID, p.floor())
	if err != nil {
		return err
	}
	before := p.state.Recent
	recent := snapshotOf(pg.rows)
	b := connectors.Batch{Stream: p.stream, Live: !p.state.Reconciled.IsZero()}

	var changed []*slackjson.Row
	for i := range pg.rows {
		r := &pg.rows[i]
		if !before.has(r) {
			changed = append(changed, r)
		}
		if !r.IsReply() && summaryOf(r) != before[r.TS].Summary {
			if err := p.syncThread(ctx, r.TS, summaryOf(r), b.Live); err != nil {
				return err
			}
		}
	}
	for _, ts := range slices.Sorted(maps.Keys(before)) {
		// A reply that was also sent to the channel can leave it and stay in its thread.
		if _, present := recent[ts]; present || before[ts].Reply || !pg.provesDeleted(ts) {
			continue
		}
		b.Deleted = append(b.Deleted, p.channel.Deletion(ts))
		if err := p.syncThread(ctx, ts, replySummary{}, b.Live); err != nil {
			return err
		}
	}
	p.state.Recent = recent
	p.plan(pg)
	b.Cursor = encode(p.state, p.since)
	return p.commit(ctx, b, changed)
}

// provesDeleted reports whether a message that the newest page lacks was deleted. The
// oldest messages also vanish when a plan hides them or a retention policy drops them.
func (pg page) provesDeleted(ts slackjson.TS) bool {
	return len(pg.rows) > 0 && pg.rows[0].TS < ts || !pg.more && time.Since(ts.Time()) < minRetention-clockSlack
}

// plan adds a span for the gap between the newest page and what was read before.
// If there is no span and a reconciliation is due, it adds one for the whole history.
func (p *pass) plan(newest page) {
	s := &p.state
	if newest.more && newest.rows[0].TS > s.Newest {
		s.Spans = slices.Insert(s.Spans, 0, span{After: max(s.Newest, p.floor()-1), Before: newest.rows[0].TS})
	}
	if len(newest.rows) > 0 {
		s.Newest = max(s.Newest, newest.rows[len(newest.rows)-1].TS)
	}
	if s.Reconciled.IsZero() {
		s.Reconciled = time.Now().UTC()
	} else if len(s.Spans) == 0 && s.Newest != 0 && time.Since(s.Reconciled) >= p.reconcile {
		s.Spans = []span{{After: max(0, p.floor()-1), Before: s.Newest + 1, EditedSince: slackjson.At(s.Reconciled.Add(-clockSlack))}}
		s.Reconciled = time.Now().UTC()
	}
}

// readSpan reads the newest page of the first span.
func (p *pass) readSpan(ctx context.Context) error {
	s := &p.state.Spans[0]
	pg, err := p.api.history(ctx, p.channel.ID, s.After, s.Before)
	if err != nil {
		return err
	}
	var changed []*slackjson.Row
	for i := range pg.rows {
		r := &pg.rows[i]
		mayDiffer := r.Edited.TS >= s.EditedSince || r.Deletes() != 0 || r.HasDeletedFiles()
		if mayDiffer && !p.state.Recent.has(r) {
			changed = append(changed, r)
		}
		if !r.IsReply() && (r.ThreadTS != 0 || r.ReplyCount > 0) {
			if err := p.syncThread(ctx, r.TS, summaryOf(r), false); err != nil {
				return err
			}
		}
	}
	if pg.more {
		s.Before = pg.rows[0].TS
	} else {
		p.state.Spans = p.state.Spans[1:]
	}
	return p.commit(ctx, connectors.Batch{Stream: p.stream, Cursor: encode(p.state, p.since)}, changed)
}
