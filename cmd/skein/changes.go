package main

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/skein/skein/internal/service"
)

// followWait is how long one read of --follow waits. Any length would do, since the next read follows it.
const followWait = time.Hour

func (a *app) changesCommand() *cobra.Command {
	var (
		r      service.Request
		q      service.ChangeQuery
		follow bool
	)
	cmd := &cobra.Command{
		Use:   "changes",
		Short: "List what is new, in the order of arrival",
		Long: `Changes lists what has happened to messages and memories, from the start or after a
cursor, and gives the cursor to go on from. With --follow it keeps printing until it
is interrupted, and --json then prints a line for each page.`,
		Example: `  skein changes --since 24h
  skein changes --cursor CURSOR --wait 30s --json
  skein changes --since now --follow --type message.added`,
		Args: func(cmd *cobra.Command, args []string) error {
			if r.Limit == 0 {
				return errors.New("the limit is 0; use 1 or more")
			}
			return noArguments(cmd, args)
		},
		RunE: a.withCollection(func(ctx context.Context, _ []string) error {
			r.Zone = userZone()
			if follow {
				return a.followChanges(ctx, r, q)
			}
			list, err := a.operator.Changes(ctx, r, q)
			if err != nil {
				return err
			}
			if err := a.printChanges(list); err != nil {
				return err
			}
			a.noteCursor(list)
			return nil
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&r.Cursor, "cursor", "", "go on after this `cursor` from an earlier answer")
	flags.StringVar(&q.Since, "since", "", "without a cursor, begin at this `time`: now, 24h, 7d or a date (default: the start)")
	flags.StringSliceVar(&q.Types, "type", nil, "only these `types` of change, such as message.added")
	flags.IntVarP(&r.Limit, "limit", "n", service.DefaultChanges, "most changes on a page")
	flags.Func("wait", "wait this `long`, as in 30s, if there are no changes yet", func(value string) (err error) {
		q.Wait, err = parseWait(value)
		return err
	})
	flags.BoolVarP(&follow, "follow", "f", false, "keep printing changes as they come")
	a.addUserFlags(cmd)
	return cmd
}

// parseWait reads a length of time, or a number of seconds as the route takes it.
func parseWait(value string) (time.Duration, error) {
	if _, err := strconv.Atoi(value); err == nil {
		value += "s"
	}
	wait, err := time.ParseDuration(value)
	if err != nil {
		return 0, errors.New("write it like 30s or 5m")
	}
	return wait, nil
}

// followChanges prints pages until it is interrupted. The first does not wait, so that there is a cursor from the outset.
func (a *app) followChanges(ctx context.Context, r service.Request, q service.ChangeQuery) error {
	q.Wait = 0
	for {
		list, err := a.operator.Changes(ctx, r, q)
		if errors.Is(ctx.Err(), context.Canceled) {
			if !a.json && r.Cursor != "" {
				notef("Go on with --cursor %s", r.Cursor)
			}
			return nil
		}
		if err != nil {
			return err
		}
		if err := a.printChanges(list); err != nil {
			return err
		}
		r.Cursor = list.NextCursor
		q.Wait = followWait
	}
}

func (a *app) printChanges(list *service.ChangeList) error {
	if list.Notice != "" && !a.json {
		notef("Note that %s.", list.Notice)
	}
	return a.print(list, func(p *printer) {
		for _, c := range list.Changes {
			about := c.Status
			if c.HasMessage() {
				about = person(c.From) + "  " + cmp.Or(c.Subject, noSubject)
			}
			stored := "(earlier)"
			if !c.Time.IsZero() {
				stored = minute(c.Time)
			}
			p.linef("%-20s  %-17s  %s  %s", stored, string(c.Type), faint(c.ID.String()), about)
		}
	})
}

func (a *app) noteCursor(list *service.ChangeList) {
	switch {
	case a.json:
	case list.More:
		notef("There are more; go on with --cursor %s", list.NextCursor)
	case len(list.Changes) == 0:
		notef("Nothing is new; ask again with --cursor %s", list.NextCursor)
	default:
		notef("For what comes next, use --cursor %s", list.NextCursor)
	}
}
