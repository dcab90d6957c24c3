package service

import (
	"context"
	"errors"
	"slices"

	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/govern/forget"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/store/audit"
)

// Reports hold one for each collection concerned.
type Reports struct {
	Reports  []forget.Report `json:"reports" nullable:"false"`
	Approval string          `json:"approval,omitempty" doc:"From a dry run. Send it back to run only what these reports show."`
}

// Consent says whether to go ahead with a forgetting or a rollback.
type Consent struct {
	DryRun   bool   `json:"dry_run,omitempty"`
	Approval string `json:"approval,omitempty" doc:"That of a dry run. If the effect is another by now, nothing is changed and the answer is 409."`
}

// Forget forgets a target in one collection, or a person in all that the key administers.
func (s *Session) Forget(ctx context.Context, collection string, t forget.Target, everywhere bool, consent Consent) (Reports, error) {
	if everywhere {
		return s.forgetEverywhere(ctx, t, consent)
	}
	desk, err := s.desk(collection)
	if err != nil {
		return Reports{}, err
	}
	return s.carryOut(ctx, consent, func() ([]*forget.Plan, error) {
		plan, err := forget.Prepare(ctx, s.handle(), desk.Collection, desk.Agent, t)
		if t.Type == "expired" && errors.Is(err, forget.ErrNothing) {
			err = nil // A script may ask every night.
		}
		return []*forget.Plan{plan}, err
	})
}

func (s *Session) forgetEverywhere(ctx context.Context, t forget.Target, consent Consent) (Reports, error) {
	names, err := s.granted(keys.Admin, "")
	if err != nil {
		return Reports{}, err
	}
	if t.Type != "person" {
		return Reports{}, usererr.Errorf(usererr.Invalid, "only a person can be forgotten in all collections")
	}
	return s.carryOut(ctx, consent, func() ([]*forget.Plan, error) {
		return forget.PersonEverywhere(ctx, s.handle(), names, s.agentIn, t)
	})
}

// Rollback undoes some writes.
func (s *Session) Rollback(ctx context.Context, collection string, u forget.Undo, consent Consent) (Reports, error) {
	desk, err := s.desk(collection)
	if err != nil {
		return Reports{}, err
	}
	return s.carryOut(ctx, consent, func() ([]*forget.Plan, error) {
		plan, err := forget.Rollback(ctx, s.handle(), desk.Collection, desk.Agent, u)
		return []*forget.Plan{plan}, err
	})
}

func (s *Session) carryOut(ctx context.Context, consent Consent, prepare func() ([]*forget.Plan, error)) (Reports, error) {
	plans, err := prepare()
	if err != nil {
		return Reports{}, planningError(ctx, err)
	}
	var out Reports
	switch {
	case consent.DryRun:
		out = Reports{Reports: forget.Previews(plans), Approval: forget.Approval(plans...)}
	case consent.Approval != "" && consent.Approval != forget.Approval(plans...):
		err = forget.ErrGrown
	default:
		// What has begun is finished, even if the caller leaves.
		out.Reports, err = forget.RunAll(context.WithoutCancel(ctx), plans)
	}
	if errors.Is(err, forget.ErrGrown) && consent.Approval == "" && len(out.Reports) == 0 {
		return s.carryOut(ctx, consent, prepare) // The caller has approved whatever the target covers.
	}
	if err != nil {
		return Reports{}, forCaller(err)
	}
	return out, s.recordReports(out.Reports)
}

// planningError names the way out where a plan takes too long. It reads the whole
// collection, so trying again would not help.
func planningError(ctx context.Context, err error) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return usererr.Errorf(usererr.TooSlow, "the collection could not be read in time, and nothing was changed; use `skein forget` or `skein rollback`, which have no limit")
	}
	return forCaller(err)
}

// recordReports logs the messages and memories whose words some reports show.
func (s *Session) recordReports(reports []forget.Report) error {
	for _, r := range reports {
		e := audit.Entry{Actor: s.actor, Action: "preview"}
		for _, item := range slices.Concat(r.Changes, r.Mentions) {
			e.IDs = append(e.IDs, item.ID.String())
		}
		if len(e.IDs) == 0 {
			continue
		}
		if err := s.service.Reads.Add(r.Collection, e); err != nil {
			return err
		}
	}
	return nil
}
