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
				err = cmp.Or(err, a.print(summary, func(p *printer) { p.linef("%s", counts(summary)) }))
			}
			if err != nil {
				return err
			}
			if !noEmbed {
				if err := a.embedAfterWriting(ctx, a.collection); err != nil {
					return err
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

func counts(s sink.Summary) string {
	return fmt.Sprintf("%d new, %d updated, %d unchanged, %d rejected", s.New, s.Updated, s.Unchanged, s.Rejected)
}
