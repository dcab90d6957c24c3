package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/skein/skein/internal/service"
)

func (a *app) statsCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "stats",
		Short:   "Count what the collection holds",
		Example: "  skein stats --collection acme --json",
		Args:    noArguments,
		RunE: a.withCollection(func(ctx context.Context, _ []string) error {
			stats, err := a.operator.Stats(ctx, "")
			if err != nil {
				return err
			}
			return a.print(stats, func(p *printer) { p.stats(stats) })
		}),
	}
}

func (p *printer) stats(s service.Stats) {
	row := func(name string, value any) { p.linef("%-19s %v", name, value) }
	row("collection", s.Collection)
	row("messages", s.Messages)
	row("threads", s.Threads)
	row("reply edges", s.ReplyEdges)
	row("missing parents", s.Placeholders)
	row("people", s.People)
	row("chunks", s.Chunks)
	row("pending embeddings", s.Pending)
	row("pending threads", s.PendingThreads)
	row("rejects", s.Rejects)
	row("current memories", s.Memories)
	row("held", s.Held)
	row("model", cmp.Or(s.Model, "none yet"))
}

func (a *app) rejectsCommand() *cobra.Command {
	var empty bool
	cmd := &cobra.Command{
		Use:     "rejects",
		Short:   "List what could not be read, and why",
		Long:    "Rejects lists the items from which no message could be salvaged. Mend a file and\nimport it again, and its rejects go.",
		Example: "  skein rejects",
		Args:    noArguments,
		RunE: a.withCollection(func(ctx context.Context, _ []string) error {
			if empty {
				if err := a.operator.ClearRejects(ctx); err != nil {
					return err
				}
			}
			list, err := a.operator.Rejects(ctx, everything)
			if err != nil {
				return err
			}
			slices.Reverse(list.Rejects) // In a terminal the latest comes last.
			return a.print(list, func(p *printer) {
				for _, r := range list.Rejects {
					p.linef("%s: %s", r.Place, r.Cause)
				}
			})
		}),
	}
	cmd.Flags().BoolVar(&empty, "clear", false, "empty the list, as of rejects from a pipe or a deleted file")
	return cmd
}

func (a *app) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "check",
		Short:   "Verify the graph's invariants",
		Long:    "Check derives every thread afresh and compares it with what is stored, and looks\nfor broken edges and indexes. It changes nothing, and exits 1 if it finds a fault.",
		Example: "  skein check",
		Args:    noArguments,
		RunE: a.withCollection(func(ctx context.Context, _ []string) error {
			a.noteIfEmpty(ctx)
			bar := newProgress("Checking")
			result, err := a.operator.Check(ctx, bar.count)
			bar.clear()
			if err != nil {
				return err
			}
			if err := a.print(result, func(p *printer) { p.checkResult(result) }); err != nil {
				return err
			}
			if !result.OK {
				faults := count(len(result.Faults), "fault")
				return fmt.Errorf("%s found; `skein export`, imported into a new collection, rebuilds the graph", faults)
			}
			return nil
		}),
	}
}

func (p *printer) checkResult(result service.CheckResult) {
	for _, fault := range result.Faults {
		p.linef("%s", fault)
	}
	if result.OK {
		p.linef("ok")
	}
}

func (a *app) exportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "export",
		Short: "Write the collection as JSON Lines",
		Long: "Export writes a line for each message, oldest first. Importing the result into\nany store or collection rebuilds the same graph; vectors are made anew.\n" +
			"Further lines carry the memories, with their history, and the policy.",
		Example: `  skein export | gzip > mail.jsonl.gz
  skein export | skein import - --collection copy`,
		Args: noArguments,
		RunE: a.withCollection(func(ctx context.Context, _ []string) error {
			a.noteIfEmpty(ctx)
			// A bar would garble the lines on a terminal, or the bar of the command that reads a pipe.
			progress := func(_, _ int) {}
			if info, err := os.Stdout.Stat(); err == nil && info.Mode().IsRegular() {
				bar := newProgress("Exporting")
				defer bar.clear()
				progress = bar.count
			}
			return a.operator.Export(ctx, jsonOutput(), progress)
		}),
	}
}
