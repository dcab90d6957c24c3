package main

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/skein/skein/internal/govern/forget"
)

func (a *app) forgetCommand() *cobra.Command {
	var (
		flags      consentFlags
		everywhere bool
		target     forget.Target
	)
	cmd := &cobra.Command{
		Use:   "forget message|thread|person|user|memory|source|collection ID",
		Short: "Remove something for good",
		Long: `Forget removes messages with all that derives from them, takes their words out of the
replies and forwards that quote them, and leaves tombstones, so that no sync brings them
back. A person is named by any of their addresses, and their own memories and conversations
go too. "forget user" takes only those, of one user. "forget expired" applies the retention.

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
				return errors.New("forget takes message, thread, person, user, memory, source or collection, and then its id")
			default:
				target.Type = args[0]
				target.ID = args[1]
			}
			if everywhere && target.Type != "person" && target.Type != "user" {
				return errors.New("--all-collections is for a person or a user")
			}
			if target.Type == "collection" {
				a.collectionName = target.ID
			}
			return nil
		},
		RunE: a.withCollection(func(ctx context.Context, _ []string) error {
			reports, err := a.operator.Forget(ctx, "", target, everywhere, flags.consent(ctx))
			if err != nil {
				return err
			}
			return a.printReports(reports)
		}),
	}
	flags.addWithApproval(cmd)
	cmd.Flags().StringSliceVar(&target.Include, "include", nil, "forget the mentions with these `ids` too, or all")
	cmd.Flags().StringSliceVar(&target.Redact, "redact", nil, "take only the words that were found out of the mentions with these `ids`, or all")
	cmd.Flags().StringArrayVar(&target.Phrases, "phrase", nil, "also list what has these `words`, such as a phone number; repeat it for more")
	cmd.Flags().BoolVar(&everywhere, "all-collections", false, "forget a person or a user in every collection")
	return cmd
}

func (a *app) rollbackCommand() *cobra.Command {
	var (
		flags consentFlags
		undo  forget.Undo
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
			reports, err := a.operator.Rollback(ctx, "", undo, flags.consent(ctx))
			if err != nil {
				return err
			}
			return a.printReports(reports)
		}),
	}
	cmd.Flags().StringVar(&undo.Key, "key", "", "the writes of the key with this `id`, or of this agent")
	cmd.Flags().StringVar(&undo.Source, "source", "", "the writes of the source of this `name`")
	timeFlag(cmd.Flags(), &undo.Since, "since", pastTime, "from this `time` on: a date, or a length such as 24h")
	flags.addWithApproval(cmd)
	return cmd
}
