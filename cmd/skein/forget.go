package main

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/govern/forget"
)

func (a *app) forgetCommand() *cobra.Command {
	var (
		c          consent
		everywhere bool
		target     forget.Target
	)
	cmd := &cobra.Command{
		Use:   "forget message|thread|person|memory|source|collection ID",
		Short: "Remove something for good",
		Long: `Forget removes messages with all that derives from them, takes their words out of the
replies and forwards that quote them, and leaves tombstones, so that no sync brings them
back. A person is named by any of their addresses. "forget expired" applies the retention.

What only resembles or mentions them is listed under "Also mentions". It stays, unless
--include or --redact names it.`,
		Example: `  skein forget message m2@example.com --dry-run
  skein forget person ada@example.com --phrase '555 0100' --redact all
  skein forget person ada@example.com --all-collections --yes`,
		ValidArgs: forget.Types,
		Args: func(_ *cobra.Command, args []string) error {
			switch {
			case slices.Equal(args, []string{"expired"}):
				target.Type = args[0]
			case len(args) != 2 || !slices.Contains(forget.Types, args[0]):
				return errors.New("forget takes message, thread, person, memory, source or collection, and then its id")
			default:
				target.Type = args[0]
				target.ID = args[1]
			}
			if everywhere && target.Type != "person" {
				return errors.New("--all-collections is for a person")
			}
			if target.Type == "collection" {
				a.collectionName = target.ID
			}
			return nil
		},
		RunE: a.withCollection(func(ctx context.Context, _ []string) error {
			return a.carryOut(ctx, c, target.Type == "expired", func() ([]*forget.Plan, error) {
				if !everywhere {
					plan, err := forget.Prepare(ctx, a.handle(), a.collection, operator, target)
					return []*forget.Plan{plan}, err
				}
				names, err := a.handle().Collections(ctx)
				if err != nil {
					return nil, err
				}
				return forget.PersonEverywhere(ctx, a.handle(), names, func(string) memory.Agent { return operator }, target)
			})
		}),
	}
	c.addFlags(cmd)
	c.addApprovalFlag(cmd)
	cmd.Flags().StringSliceVar(&target.Include, "include", nil, "forget the mentions with these `ids` too, or all")
	cmd.Flags().StringSliceVar(&target.Redact, "redact", nil, "take only the words that were found out of the mentions with these `ids`, or all")
	cmd.Flags().StringArrayVar(&target.Phrases, "phrase", nil, "also list what has these `words`, such as a phone number; repeat it for more")
	cmd.Flags().BoolVar(&everywhere, "all-collections", false, "forget a person in every collection")
	return cmd
}

func (a *app) rollbackCommand() *cobra.Command {
	var (
		c    consent
		undo forget.Undo
	)
	cmd := &cobra.Command{
		Use:   "rollback [RUN]",
		Short: "Undo a run, or a key's writes since a time",
		Long:  "Rollback withdraws the sightings and memories of some writes, and holds the messages\nthat have no sighting left. `skein runs` and `skein audit --writes` name the runs.",
		Example: `  skein rollback 019b5628-7c1e-7a52-9f0e-3f1f6f0c2b7d --dry-run
  skein rollback --key support --since 24h`,
		Args: needs(0, 1, "one run's id"),
		RunE: a.withCollection(func(ctx context.Context, runs []string) error {
			if len(runs) > 0 {
				undo.Run = runs[0]
			}
			return a.carryOut(ctx, c, false, func() ([]*forget.Plan, error) {
				plan, err := forget.Rollback(ctx, a.handle(), a.collection, operator, undo)
				return []*forget.Plan{plan}, err
			})
		}),
	}
	cmd.Flags().StringVar(&undo.Key, "key", "", "the writes of the key with this `id`, or of this agent")
	cmd.Flags().StringVar(&undo.Source, "source", "", "the writes of the source of this `name`")
	timeFlag(cmd.Flags(), &undo.Since, "since", -1, "from this `time` on: a date, or a length such as 24h")
	c.addFlags(cmd)
	c.addApprovalFlag(cmd)
	return cmd
}

// maxPreviews bounds how often a command starts again because mail keeps arriving that it would change.
const maxPreviews = 5

// carryOut makes the plans, gets consent, runs them and reports. If their effect has grown by
// then, it starts again.
func (a *app) carryOut(ctx context.Context, c consent, mayBeEmpty bool, prepare func() ([]*forget.Plan, error)) error {
	reports := append([]forget.Report{}, a.resumed...)
	for previews := 1; ; previews++ {
		plans, err := prepare()
		if errors.Is(err, forget.ErrNothing) && (mayBeEmpty || len(reports) > 0) {
			break // The same command has just been finished, or nothing has expired.
		}
		if err != nil {
			return err
		}
		if c.dryRun {
			return a.printReports(append(reports, forget.Previews(plans)...), forget.Approval(plans...))
		}
		if err := a.approve(ctx, c, plans); err != nil {
			return err
		}
		done, err := forget.RunAll(ctx, plans)
		reports = append(reports, done...)
		if err == nil {
			break
		}
		if !errors.Is(err, forget.ErrGrown) || previews == maxPreviews {
			return err
		}
		notef("More has arrived that this would change, so it starts again.")
	}
	if len(reports) == 0 {
		notef("Nothing to forget.")
	}
	return a.printReports(reports, "")
}

func (a *app) approve(ctx context.Context, c consent, plans []*forget.Plan) error {
	switch {
	case c.approval != "" && c.approval != forget.Approval(plans...):
		return forget.ErrGrown
	case c.approval != "" || c.yes:
		return nil
	}
	return a.confirm(ctx, func(p *printer) { p.reports(forget.Previews(plans)) })
}

// resume keeps a command from showing what an interrupted one was to forget. If that cannot
// be finished now, as on a full disk, the command goes on.
func (a *app) resume(ctx context.Context) {
	var err error
	a.resumed, err = forget.Resume(ctx, a.handle(), a.collection)
	for _, r := range a.resumed {
		notef("Finished an interrupted %s.", r.Action)
	}
	if err != nil {
		notef("Cannot yet %s.", err)
	}
}
