package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"github.com/skein/skein/connectors/files"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/sink"
)

func (a *app) importCommand() *cobra.Command {
	var (
		source  string
		noEmbed bool
		zone    string
		options files.Options
	)
	cmd := &cobra.Command{
		Use:   "import PATH...",
		Short: "Read mail files, chat exports and documents",
		Long: `Import reads these, loose or in folders, gzip, zip and tar. "-" is standard input.

  Mail       mbox, Maildir, .eml, .emlx
  Chat       Slack exports, DiscordChatExporter JSON, Telegram JSON, WhatsApp text
  Documents  PDF, DOCX, XLSX, PPTX, HTML, iCalendar, .md, .txt, .csv
  Any kind   JSON Lines

Drafts, junk and trash are left out and counted, unless you name their folder or
use --include.

Run it as often as you like: only what is new is added. It is safe to interrupt,
and messages are found by keyword while their vectors are still being made.`,
		Example: `  skein import takeout.zip
  skein import ~/Maildir --collection ada@example.com --source work
  skein import slack-export.zip --private --exclude-channels 'alerts-*'
  skein import "WhatsApp Chat with Ada.txt" --timezone Europe/Berlin
  xz -dc old.mbox.xz | skein import - --no-embed`,
		Args: needs(1, math.MaxInt, "one or more paths"),
		PreRunE: func(*cobra.Command, []string) (err error) {
			if source == "" {
				return errors.New("--source is empty")
			}
			if order := options.DateOrder; order != "" && order != "dmy" && order != "mdy" {
				return fmt.Errorf("--date-order is %q, not dmy or mdy", order)
			}
			if options.Zone, err = time.LoadLocation(zone); err != nil {
				return fmt.Errorf("--timezone is %q, not a name such as Europe/Berlin or Local", zone)
			}
			return nil
		},
		RunE: a.withCollection(func(ctx context.Context, paths []string) error {
			var notes []string // They wait for the bar to go.
			options.Note = func(line string) { notes = append(notes, line) }
			bar := newBytesProgress("Importing")
			restore := collectLess()
			summary, err := sink.Sync(ctx, a.store, sink.Source{
				Name: source, Collection: a.collection.Name(), Restore: true,
				Connector: &files.Connector{Paths: paths, Stdin: os.Stdin, Progress: bar.update, Options: options},
			})
			restore()
			bar.clear()
			for _, line := range notes {
				notef("%s", line)
			}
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
			if earlier, err := lookup.Rejects(ctx, a.collection); err == nil && len(earlier) > 0 {
				notef("The collection still has %s from before; `skein rejects` lists them.", count(len(earlier), "reject"))
			}
			return nil
		}),
	}
	cmd.Flags().StringVar(&source, "source", "import", "`name` to record as where the messages came from")
	cmd.Flags().BoolVar(&noEmbed, "no-embed", false, "leave the vectors for a later \"skein embed\"")
	cmd.Flags().StringSliceVar(&options.Include, "include", nil, "read these `kinds` of mail too: drafts, junk, trash")
	cmd.Flags().StringVar(&options.DateOrder, "date-order", "", "`order` of WhatsApp dates that fit both: dmy or mdy")
	cmd.Flags().StringVar(&zone, "timezone", "UTC", "`zone` of chat times that name none, such as Europe/Berlin or Local")
	cmd.Flags().StringSliceVar(&options.Channels, "channels", nil, "read only the Slack channels with these `names` or ids; * is a wildcard")
	cmd.Flags().StringSliceVar(&options.ExcludeChannels, "exclude-channels", nil, "leave out the Slack channels with these `names` or ids")
	cmd.Flags().BoolVar(&options.Private, "private", false, "read Slack's private channels too")
	cmd.Flags().BoolVar(&options.Direct, "direct", false, "read Slack's direct messages too")
	return cmd
}

// collectLess trades memory for speed until restore is called, unless GOGC is set.
// An import makes much garbage and keeps little.
func collectLess() (restore func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	before := debug.SetGCPercent(200)
	return func() { debug.SetGCPercent(before) }
}

func counts(s sink.Summary) string {
	text := fmt.Sprintf("%d new, %d updated, %d unchanged, %d rejected", s.New, s.Updated, s.Unchanged, s.Rejected)
	if s.Forgotten > 0 {
		text += fmt.Sprintf(", %d forgotten", s.Forgotten)
	}
	if s.LeftOut > 0 {
		text += fmt.Sprintf(", %d left out (drafts, junk or trash)", s.LeftOut)
	}
	if s.Held > 0 {
		text += fmt.Sprintf("; %d held for `skein review`", s.Held)
	}
	return text
}
