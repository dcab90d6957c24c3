package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/skein/skein/internal/service"
)

// maxSetAsideLines is how many threads that are set aside get a line. JSON has them all.
const maxSetAsideLines = 20

// errSetAside ends a run that finished, but set some threads aside. It has the exit code of errRejected.
var errSetAside = setAsideError{}

type setAsideError struct{}

func (setAsideError) Error() string {
	return "some threads were set aside; `skein extract --retry` tries them again"
}

func (setAsideError) Unwrap() error { return errRejected }

func (a *app) extractCommand() *cobra.Command {
	var (
		request service.ExtractRequest
		dryRun  bool
		noEmbed bool
	)
	cmd := &cobra.Command{
		Use:   "extract",
		Short: "Have a language model draw memories from messages",
		Long: `Extract sends unread threads, newest first, to the language model that [extraction] in
the config names, until the day's tokens are spent. It keeps a fact only if its quote stands
in a message. It is safe to interrupt, and "skein serve" does the same in the background.`,
		Example: `  skein extract --dry-run
  skein extract --limit 20 --proposals`,
		Args: noArguments,
		RunE: a.withCollection(func(ctx context.Context, _ []string) error {
			if dryRun {
				return a.estimateExtraction(ctx, request.Limit)
			}
			return a.extract(ctx, request, noEmbed)
		}),
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("limit") && request.Limit < 1 {
				return usageError{errors.New("--limit must be 1 or more")}
			}
			return refuseEmpty(cmd, "again")
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&dryRun, "dry-run", false, "estimate the tokens, days and cost, and send nothing")
	flags.IntVar(&request.Limit, "limit", 0, "read at most `N` threads")
	flags.BoolVar(&request.Retry, "retry", false, "first try the threads that were set aside")
	flags.StringVar(&request.Again, "again", "", "first read once more what this `run` has read")
	flags.BoolVar(&request.Proposals, "proposals", false, "list each proposal, kept or dropped")
	flags.BoolVar(&noEmbed, "no-embed", false, "leave the memories' vectors for a later \"skein embed\"")
	for _, name := range []string{"retry", "again", "proposals"} {
		cmd.MarkFlagsMutuallyExclusive("dry-run", name)
	}
	return cmd
}

func (a *app) extract(ctx context.Context, request service.ExtractRequest, noEmbed bool) error {
	bar := newCountProgress("Reading threads", request.Limit)
	request.OnThread = bar.set
	done, err := a.operator.Extract(ctx, request)
	bar.clear()
	if err != nil && done.Requests == 0 {
		return err
	}
	// The run's id is shown after a failure too, since a rollback needs it.
	printErr := a.print(done, func(p *printer) { p.extracted(done) })
	if err == nil && done.Kept > 0 && !noEmbed {
		err = a.embedAfterWriting(ctx, a.operator.Collection())
	}
	if err == nil && len(done.Failed) > 0 {
		err = errSetAside
	}
	return cmp.Or(err, printErr)
}

func (p *printer) extracted(done service.Extracted) {
	for _, proposal := range done.Proposals {
		p.linef("%s  %s", bold(cmp.Or(string(proposal.Dropped), "kept")), proposal.Text)
		p.linef("  %s", faint(`"`+proposal.Quote+`"`))
	}
	if done.Requests == 0 && done.Stopped == "" {
		p.linef("Nothing is unread.")
	}
	if done.Requests > 0 {
		p.linef("%s read for %s tokens, in the run %s", count(done.Threads, "thread"), commas(done.Tokens.Total()), done.Run)
		p.linef("%s kept, %s", count(done.Kept, "proposal"), describeDrops(done.Dropped))
	}
	if done.Merged > 0 {
		p.linef("%s merged", count(done.Merged, "near-duplicate"))
	}
	if done.Stopped == service.AtBudget {
		p.linef("The day's tokens are spent. The rest can be read from midnight UTC, or with a higher daily_tokens.")
	}
	p.setAside(done.SetAside)
}

func describeDrops(dropped map[service.DropCause]int) string {
	var (
		total  int
		causes []string
	)
	for _, cause := range slices.Sorted(maps.Keys(dropped)) {
		if n := dropped[cause]; n > 0 {
			total += n
			causes = append(causes, fmt.Sprintf("%d %s", n, strings.ReplaceAll(string(cause), "_", " ")))
		}
	}
	if total == 0 {
		return "none dropped"
	}
	return fmt.Sprintf("%d dropped: %s", total, strings.Join(causes, ", "))
}

func (p *printer) setAside(threads []service.SetAside) {
	if len(threads) == 0 {
		return
	}
	p.linef("%s set aside:", count(len(threads), "thread"))
	for _, t := range threads[:min(len(threads), maxSetAsideLines)] {
		p.linef("  %s  %s", t.Thread.String(), t.Cause.Explain())
	}
	if len(threads) > maxSetAsideLines {
		p.linef("  and %d more, which --json lists", len(threads)-maxSetAsideLines)
	}
}

func (a *app) estimateExtraction(ctx context.Context, limit int) error {
	e, err := a.operator.EstimateExtraction(ctx, limit)
	if err != nil {
		return err
	}
	return a.print(e, func(p *printer) {
		p.linef("%s with %s, in %s", count(e.Threads, "thread"), count(e.Messages, "unread message"), count(e.Requests, "request"))
		p.linef("About %s tokens in and %s out", commas(e.Tokens.Input), commas(e.Tokens.Output))
		p.linef("%s at %s tokens a day, of which %s are spent today",
			count(e.Days, "day"), commas(e.DailyTokens), commas(e.SpentToday))
		if e.Cost != nil {
			p.linef("About %.2f at the config's prices", *e.Cost)
		}
		if !e.Enabled {
			p.linef("Extraction is off for this collection; docs/extraction.md shows how to turn it on.")
		}
		p.setAside(e.SetAside)
	})
}

func commas(n int) string { return humanize.Comma(int64(n)) }
