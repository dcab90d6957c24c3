package access

import (
	"context"
	"errors"

	"github.com/skein/skein/internal/forget"
	"github.com/skein/skein/internal/gate"
	"github.com/skein/skein/internal/keys"
	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/review"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/view"
)

// Everything here needs the role admin.

func (s *Session) desk(collection string) (review.Desk, error) {
	sh, err := s.oneShelf(keys.Admin, collection)
	return review.Desk{Collection: sh.collection, Shelf: sh.Shelf, Agent: sh.agent}, err
}

// A ReviewList is a page of what is held.
type ReviewList struct {
	Items      []review.Item `json:"items" nullable:"false"`
	NextCursor string        `json:"next_cursor,omitempty"`
}

// Review lists what a collection holds back.
func (s *Session) Review(ctx context.Context, r Request) (*ReviewList, error) {
	desk, err := s.desk(r.Collection)
	if err != nil {
		return nil, err
	}
	items, err := desk.List(ctx)
	if err != nil {
		return nil, err
	}
	out, ids := new(ReviewList), shown{}
	if out.Items, out.NextCursor, err = page(items, r.Cursor, r.limit()); err != nil {
		return nil, err
	}
	for _, item := range out.Items {
		ids.add(desk.Collection.Name(), item.ID)
	}
	return out, s.record("review", []store.View{desk.Collection}, ids)
}

// Held returns the whole of a message that is held, which no other call shows.
func (s *Session) Held(ctx context.Context, collection, id string) (*Message, error) {
	c, err := s.one(keys.Admin, collection)
	if err != nil {
		return nil, err
	}
	named, err := review.Named(ctx, c, id)
	if err != nil {
		return nil, err
	}
	for _, m := range named {
		if m.Hold != nil {
			return &Message{c.Name(), view.MessageOf(m)}, s.recordIn("review", c, m.ID)
		}
	}
	return nil, errorf(NotFound, "no such message is held; use an id from the review queue")
}

// Hold takes messages and memories out of recall.
func (s *Session) Hold(ctx context.Context, collection string, what review.Selection) (review.Decision, error) {
	desk, err := s.desk(collection)
	if err != nil {
		return review.Decision{}, err
	}
	done, err := desk.Hold(ctx, what)
	return done, forCaller(err)
}

// Release lets held messages and memories in.
func (s *Session) Release(ctx context.Context, collection string, what review.Selection, levels []model.Level) (review.Decision, error) {
	desk, err := s.desk(collection)
	if err != nil {
		return review.Decision{}, err
	}
	done, err := desk.Release(ctx, what, levels...)
	return done, forCaller(err)
}

// Reports hold one for each collection concerned.
type Reports struct {
	Reports []forget.Report `json:"reports" nullable:"false"`
}

// Forget forgets a target in one collection, or a person in all that the key administers.
func (s *Session) Forget(ctx context.Context, collection string, t forget.Target, everywhere, dryRun bool) (Reports, error) {
	if !everywhere {
		return s.carryOut(ctx, collection, dryRun, func(d review.Desk) (*forget.Plan, error) {
			plan, err := forget.Prepare(ctx, s.handle(), d.Collection, d.Agent, t)
			if t.Type == "expired" && errors.Is(err, forget.ErrNothing) {
				return plan, nil // A script may ask every night.
			}
			return plan, err
		})
	}
	names, err := s.granted(keys.Admin, "")
	if err != nil {
		return Reports{}, err
	} else if t.Type != "person" {
		return Reports{}, errorf(Invalid, "only a person can be forgotten in all collections")
	}
	plans, err := forget.PersonEverywhere(ctx, s.handle(), names, s.agentIn(names[0]), t.ID)
	if err != nil {
		return Reports{}, planningError(ctx, err)
	}
	return run(ctx, dryRun, plans...)
}

// Rollback undoes some writes.
func (s *Session) Rollback(ctx context.Context, collection string, u forget.Undo, dryRun bool) (Reports, error) {
	return s.carryOut(ctx, collection, dryRun, func(d review.Desk) (*forget.Plan, error) {
		return forget.Rollback(ctx, s.handle(), d.Collection, d.Agent, u)
	})
}

func (s *Session) carryOut(ctx context.Context, collection string, dryRun bool, prepare func(review.Desk) (*forget.Plan, error)) (Reports, error) {
	desk, err := s.desk(collection)
	if err != nil {
		return Reports{}, err
	}
	plan, err := prepare(desk)
	if err != nil {
		return Reports{}, planningError(ctx, err)
	}
	return run(ctx, dryRun, plan)
}

// planningError names the way out where a plan takes too long. It reads the whole
// collection, so trying again would not help.
func planningError(ctx context.Context, err error) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return errorf(TooSlow, "the collection could not be read in time, and nothing was changed; use `skein forget` or `skein rollback`, which have no limit")
	}
	return forCaller(err)
}

func run(ctx context.Context, dryRun bool, plans ...*forget.Plan) (out Reports, err error) {
	for _, p := range plans {
		report := p.Report
		if !dryRun {
			// What has begun is finished, even if the caller leaves.
			if report, err = p.Run(context.WithoutCancel(ctx)); err != nil {
				return out, err
			}
		}
		out.Reports = append(out.Reports, report)
	}
	return out, nil
}

// Policy returns a collection's policy.
func (s *Session) Policy(ctx context.Context, collection string) (*gate.Policy, error) {
	c, err := s.one(keys.Admin, collection)
	if err != nil {
		return nil, err
	}
	return gate.Load(ctx, c)
}

// SetPolicy replaces a collection's policy.
func (s *Session) SetPolicy(ctx context.Context, collection string, replacement gate.Policy) (*gate.Policy, error) {
	c, err := s.one(keys.Admin, collection)
	if err != nil {
		return nil, err
	}
	if err := replacement.Check(); err != nil {
		return nil, &Error{Invalid, err.Error()}
	}
	return gate.Change(ctx, c, s.actor, func(p *gate.Policy) error {
		*p = replacement
		return nil
	})
}
