package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/skein/skein/internal/forget"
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
replies that quote them, and leaves a tombstone, so that no sync brings them back. A
person is named by any of their addresses. "forget expired" applies the retention now.`,
		Example: `  skein forget message m2@example.com --dry-run
  skein forget person ada@example.com --all-collections --yes`,
		ValidArgs: forget.Types,
		Args: func(_ *cobra.Command, args []string) error {
			switch {
			case slices.Equal(args, []string{"expired"}):
				target.Type = args[0]
			case len(args) != 2 || !slices.Contains(forget.Types, args[0]):
				return errors.New("forget takes message, thread, person, memory, source or collection, and then its id")
			default:
				target = forget.Target{Type: args[0], ID: args[1]}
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
			if !everywhere {
				plan, err := forget.Prepare(ctx, a.handle(), a.collection, operator, target)
				return a.carryOut(ctx, c, target.Type == "expired", err, plan)
			}
			names, err := a.handle().Collections(ctx)
			if err != nil {
				return err
			}
			plans, err := forget.PersonEverywhere(ctx, a.handle(), names, operator, target.ID)
			return a.carryOut(ctx, c, false, err, plans...)
		}),
	}
	c.addFlags(cmd)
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
			plan, err := forget.Rollback(ctx, a.handle(), a.collection, operator, undo)
			return a.carryOut(ctx, c, false, err, plan)
		}),
	}
	cmd.Flags().StringVar(&undo.Key, "key", "", "the writes of the key with this `id`, or of this agent")
	cmd.Flags().StringVar(&undo.Source, "source", "", "the writes of the source of this `name`")
	timeFlag(cmd.Flags(), &undo.Since, "since", -1, "from this `time` on: a date, or a length such as 24h")
	c.addFlags(cmd)
	return cmd
}

// carryOut shows the plans, gets consent, runs them and reports.
func (a *app) carryOut(ctx context.Context, c consent, mayBeEmpty bool, planErr error, plans ...*forget.Plan) error {
	reports := slices.Clone(a.resumed)
	if errors.Is(planErr, forget.ErrNothing) && (mayBeEmpty || len(reports) > 0) {
		plans = nil // The same command has just been finished, or nothing has expired.
	} else if planErr != nil {
		return planErr
	}
	if len(reports)+len(plans) == 0 {
		notef("Nothing to forget.")
	}
	first := len(reports)
	for _, p := range plans {
		reports = append(reports, p.Report)
	}
	if !c.dryRun && len(plans) > 0 {
		if !c.yes {
			if err := a.confirm(ctx, func(p *printer) { p.reports(reports[first:]) }); err != nil {
				return err
			}
		}
		for i, p := range plans {
			var err error
			if reports[first+i], err = p.Run(ctx); err != nil {
				return fmt.Errorf("%w; run the same command again to finish", err)
			}
		}
	}
	return a.print(map[string]any{"reports": append([]forget.Report{}, reports...)}, func(p *printer) { p.reports(reports) })
}

func (p *printer) reports(reports []forget.Report) {
	for _, r := range reports {
		heads, effects := []string{r.Action + " in " + r.Collection, "PREDICTED"}, []forget.Effect{r.Predicted}
		if r.Observed != nil {
			heads, effects = append(heads, "OBSERVED"), append(effects, *r.Observed)
		}
		var rows [][]string
		for i, count := range r.Predicted.Counts() {
			row, some := []string{"  " + count.Name}, false
			for _, e := range effects {
				n := e.Counts()[i].N
				row, some = append(row, strconv.Itoa(n)), some || n > 0
			}
			if some {
				rows = append(rows, row)
			}
		}
		if len(rows) == 0 {
			rows = [][]string{{"  no change"}}
		}
		p.table(heads, rows)
	}
}

// resume keeps any command from showing what was to be forgotten.
func (a *app) resume(ctx context.Context) (err error) {
	a.resumed, err = forget.Finish(ctx, a.handle(), a.collection)
	for _, r := range a.resumed {
		notef("Finished an interrupted %s.", r.Action)
	}
	return err
}
