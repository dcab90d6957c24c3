package outgoing

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/followers/changes"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/feed"
	"github.com/skein/skein/internal/store/lease"
)

// A Sender posts the changes of one webhook. Call [Sender.Register], and then [Sender.Run].
type Sender struct {
	Settings
	// View is what the receiver may learn of the webhook's collection.
	View changes.View
	// Matching returns the set of those of some messages that match a query.
	Matching func(ctx context.Context, collection, query string, ids []model.ID) (map[model.ID]bool, error)
	System   store.Collection
	// Config is the digest of the config file's path, as the journal has it.
	Config string
	Log    *slog.Logger

	client      *http.Client
	lastSuccess time.Time
	// reportedAt is when the journal was last brought up to date, and reportedError what it then said.
	reportedAt    time.Time
	reportedError string
}

// followerOf returns a webhook's follower, without what it needs to run.
func followerOf(name string) feed.Follower { return feed.Follower{Name: "webhook/" + name} }

func (s *Sender) follower() feed.Follower {
	f := followerOf(s.Name)
	f.FromNow = !s.FromStart
	f.Deliver = s.deliver
	f.Report = s.report
	return f
}

// Register makes a new webhook begin now. A daemon calls it before it takes any mail, or that mail could be missed.
func (s *Sender) Register(ctx context.Context) error {
	if err := s.follower().Register(ctx, s.View.Collection); err != nil {
		return err
	}
	return s.enterInJournal(ctx)
}

// Run posts changes until ctx ends, in one of the store's daemons at a time.
func (s *Sender) Run(ctx context.Context, member *lease.Member) error {
	s.client = newClient(cmp.Or(s.Timeout, DefaultTimeout))
	defer s.client.CloseIdleConnections()
	return s.follower().Run(ctx, member, s.View.Collection, s.Log)
}

func (s *Sender) deliver(ctx context.Context, batch []feed.Change, done func(feed.Cursor) error) error {
	wanted, err := s.wanted(ctx, batch)
	if err != nil {
		return err
	}
	for _, change := range wanted {
		e, err := s.eventOf(ctx, change.InFeed)
		if err != nil {
			return err
		}
		if e == nil {
			continue
		}
		if err := s.post(ctx, s.eventID(change.InFeed), e); err != nil {
			return err
		}
		if err := done(change.InFeed.Next); err != nil {
			return err
		}
		s.lastSuccess = time.Now().UTC().Truncate(time.Second)
		s.updateJournal(ctx, s.row())
	}
	return nil
}

// wanted returns the changes that have one of the webhook's types, and whose message matches its query.
func (s *Sender) wanted(ctx context.Context, batch []feed.Change) ([]changes.Change, error) {
	shown, err := s.view().Show(ctx, batch)
	if err != nil || s.Query == "" {
		return shown, err
	}
	var ids []model.ID
	for _, c := range shown {
		if c.HasMessage() {
			ids = append(ids, c.ID)
		}
	}
	if len(ids) == 0 {
		return shown, nil
	}
	matching, err := s.Matching(ctx, s.Collection, s.Query, model.Distinct(ids))
	if err != nil {
		return nil, fmt.Errorf("apply the query: %w", err)
	}
	return slices.DeleteFunc(shown, func(c changes.Change) bool { return c.HasMessage() && !matching[c.ID] }), nil
}
