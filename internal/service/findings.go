package service

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/skein/skein/internal/followers/findings"
	"github.com/skein/skein/internal/store"
)

// changesPerRead is how many changes a read of tasks or entities takes in first, so that an agent sees those of new mail at once.
const changesPerRead = 100

const findingsBehind = "some messages are still to be read for tasks and entities, so this may lack theirs; ask again in a minute"

// findingsViews is [Session.views] for a read of tasks or entities. It also returns what the answer must warn of, or "".
func (s *Session) findingsViews(ctx context.Context, collection string) (_ []store.View, notice string, _ error) {
	views, err := s.views(collection)
	if err != nil {
		return nil, "", err
	}
	for _, v := range views {
		whole, err := s.handle().Collection(v.Name())
		if err != nil {
			return nil, "", err
		}
		// A store that takes no writes must still answer.
		_, more, err := findings.Step(ctx, whole, changesPerRead)
		if more || err != nil {
			notice = findingsBehind
		}
	}
	unfinished, err := s.notice(ctx, views...)
	return views, cmp.Or(unfinished, notice), err
}

// FollowFindings keeps the tasks and entities of all collections up to date, until ctx ends.
func (s *Service) FollowFindings(ctx context.Context, log *slog.Logger) {
	findings.Run(ctx, s.handle(), log)
}

// CatchUpFindings reads the named collections' new messages for tasks and entities.
// It tells onStep how many changes each step took in.
func (o *Operator) CatchUpFindings(ctx context.Context, names []string, onStep func(changes int)) error {
	for _, name := range names {
		c, err := o.handle().Collection(name)
		if err != nil {
			return err
		}
		if err := findings.CatchUp(ctx, c, onStep); err != nil {
			return err
		}
	}
	return nil
}
