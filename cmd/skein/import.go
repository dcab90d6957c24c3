package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"

	"github.com/spf13/cobra"

	"github.com/skein/skein/connectors/files"
	"github.com/skein/skein/internal/backlog"
	"github.com/skein/skein/internal/recall"
	"github.com/skein/skein/sink"
)

func (a *app) importCommand() *cobra.Command {
	var (
		source  string
		noEmbed bool
	)
	cmd := &cobra.Command{
		Use:   "import PATH...",
		Short: "Read mail files and folders",
		Long: `Import reads mbox, Maildir, .eml, .emlx and JSON Lines, loose or in folders, gzip,
zip and tar. It finds the format by content. "-" is standard input.

Run it as often as you like: only what is new is added. It is safe to interrupt,
and messages are found by keyword while their vectors are still being made.`,
		Example: `  skein import takeout.zip
  skein import ~/Maildir --collection ada@example.com --source work
  xz -dc old.mbox.xz | skein import - --no-embed`,
		Args: needs(1, math.MaxInt, "one or more paths"),
		PreRunE: func(*cobra.Command, []string) error {
			if source == "" {
				return errors.New("--source is empty")
			}
			return nil
		},
		RunE: a.withCollection(func(ctx context.Context, paths []string) error {
			bar := newBytesProgress("Importing")
			summary, err := sink.Sync(ctx, a.store, sink.Source{
				Name: source, Collection: a.collection.Name(), Restore: true,
				Connector: &files.Connector{Paths: paths, Stdin: os.Stdin, Progress: bar.update},
			})
			bar.clear()
			if err == nil || summary != (sink.Summary{}) {
				err = cmp.Or(err, a.print(summary, func(p *printer) {
					p.linef("%d new, %d updated, %d unchanged, %d rejected", summary.New, summary.Updated, summary.Unchanged, summary.Rejected)
				}))
			}
			if err != nil {
				return err
			}
			if !noEmbed {
				if _, err := a.embed(ctx); err != nil {
					return fmt.Errorf("the mail is stored and found by keyword, but `skein embed` has yet to run: %w", err)
				}
			}
			if summary.Rejected > 0 {
				return errRejected
			}
			if earlier, err := recall.Rejects(ctx, a.collection); err == nil && len(earlier) > 0 {
				notef("The collection still has %s from before; `skein rejects` lists them.", count(len(earlier), "reject"))
			}
			return nil
		}),
	}
	cmd.Flags().StringVar(&source, "source", "import", "`name` to record as where the mail came from")
	cmd.Flags().BoolVar(&noEmbed, "no-embed", false, "leave the vectors for a later \"skein embed\"")
	return cmd
}

func (a *app) embedCommand() *cobra.Command {
	var reset bool
	cmd := &cobra.Command{
		Use:   "embed",
		Short: "Make the vectors that search by meaning still lacks",
		Long: `Embed works off the backlog of chunks that have no vector, each thread's opening
message first. It is safe to interrupt, and imports and searches go on beside it.`,
		Example: `  skein embed
  SKEIN_EMBEDDING_MODEL=sentence-transformers/all-MiniLM-L12-v2 skein embed --reset`,
		Args: noArguments,
		RunE: a.withCollection(func(ctx context.Context, _ []string) error {
			if reset {
				if err := a.resetVectors(ctx); err != nil {
					return err
				}
			}
			n, err := a.embed(ctx)
			if err != nil {
				return err
			}
			return a.print(map[string]int{"embedded": n}, func(p *printer) { p.linef("%s embedded", count(n, "chunk")) })
		}),
	}
	cmd.Flags().BoolVar(&reset, "reset", false, "drop the collection's vectors first, to change the model")
	return cmd
}

func (a *app) resetVectors(ctx context.Context) error {
	e, err := a.openEmbedder(ctx)
	if err != nil {
		return err
	}
	return backlog.Reset(ctx, a.collection, e)
}

// embed drains the backlog. An empty one needs no model.
func (a *app) embed(ctx context.Context) (int, error) {
	state, err := a.collection.State(ctx)
	if err != nil || state.Pending == 0 {
		return 0, err
	}
	e, err := a.openEmbedder(ctx)
	if err != nil {
		return 0, err
	}
	bar := newCountProgress("Embedding", state.Pending)
	defer bar.clear()
	return backlog.Drain(ctx, a.collection, e, bar.set)
}
