package main

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/skein/skein/internal/domain/export"
	"github.com/skein/skein/internal/govern/forget"
	"github.com/skein/skein/internal/ops/check"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/store"
)

func (a *app) statsCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "stats",
		Short:   "Count what the collection holds",
		Example: "  skein stats --collection acme --json",
		Args:    noArguments,
		RunE: a.withCollection(func(ctx context.Context, _ []string) error {
			stats, err := a.collection.Stats(ctx)
			if err != nil {
				return err
			}
			state, err := a.collection.State(ctx)
			if err != nil {
				return err
			}
			held, err := a.desk().Count(ctx)
			if err != nil {
				return err
			}
			memories, err := a.shelf().Count(ctx, operator)
			if err != nil {
				return err
			}
			s := struct {
				Collection string `json:"collection"`
				store.Stats
				Memories int    `json:"memories"`
				Held     int    `json:"held"`
				Model    string `json:"model,omitempty"`
			}{a.collection.Name(), stats, memories, held, state.Embedding.Model}
			return a.print(s, func(p *printer) {
				row := func(name string, value any) { p.linef("%-19s %v", name, value) }
				row("collection", s.Collection)
				row("messages", s.Messages)
				row("threads", s.Threads)
				row("reply edges", s.ReplyEdges)
				row("missing parents", s.Placeholders)
				row("people", s.People)
				row("chunks", s.Chunks)
				row("pending embeddings", s.Pending)
				row("rejects", s.Rejects)
				row("current memories", s.Memories)
				row("held", s.Held)
				row("model", cmp.Or(s.Model, "none yet"))
			})
		}),
	}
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
				if err := forget.ClearRejects(ctx, a.collection); err != nil {
					return err
				}
			}
			rejects, err := lookup.Rejects(ctx, a.collection)
			if err != nil {
				return err
			}
			return a.print(map[string]any{"rejects": rejects}, func(p *printer) {
				for _, r := range rejects {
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
			bar, err := a.messageProgress(ctx, "Checking")
			if err != nil {
				return err
			}
			faults, err := check.Collection(ctx, a.collection, bar.set)
			bar.clear()
			if err != nil {
				return err
			}
			err = a.print(map[string]any{"ok": len(faults) == 0, "faults": append([]string{}, faults...)}, func(p *printer) {
				for _, fault := range faults {
					p.linef("%s", fault)
				}
				if len(faults) == 0 {
					p.linef("ok")
				}
			})
			if err == nil && len(faults) > 0 {
				return fmt.Errorf("%s found; `skein export`, imported into a new collection, rebuilds the graph", count(len(faults), "fault"))
			}
			return err
		}),
	}
}

func (a *app) exportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "export",
		Short: "Write the collection as JSON Lines",
		Long:  "Export writes a line for each message, oldest first. Importing the result into\nany store or collection rebuilds the same graph; vectors are made anew.",
		Example: `  skein export | gzip > mail.jsonl.gz
  skein export | skein import - --collection copy`,
		Args: noArguments,
		RunE: a.withCollection(func(ctx context.Context, _ []string) error {
			a.noteIfEmpty(ctx)
			if n, err := a.shelf().Count(ctx, operator); err == nil && n > 0 {
				notef("An export carries no memories, and the collection has %d; `skein backup` carries all.", n)
			}
			// A bar would garble the lines on a terminal, and a reading command's bar in a pipe.
			progress := func(int) {}
			if info, err := os.Stdout.Stat(); err == nil && info.Mode().IsRegular() {
				bar, err := a.messageProgress(ctx, "Exporting")
				if err != nil {
					return err
				}
				defer bar.clear()
				progress = bar.set
			}
			return export.Write(ctx, a.collection, jsonOutput(), progress)
		}),
	}
}

func (a *app) messageProgress(ctx context.Context, title string) (*progress, error) {
	state, err := a.collection.State(ctx)
	return newCountProgress(title, state.Messages), err
}
