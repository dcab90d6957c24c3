package main

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/service"
)

func (a *app) threadsCommand() *cobra.Command {
	var r service.Request
	cmd := &cobra.Command{
		Use:   "threads [QUERY]",
		Short: "List threads, the latest first",
		Long: `Threads lists each thread with who wrote last, and to whom. If the collection knows
its own addresses (skein policy set --me), it also says whose turn it is.

A query keeps the threads in which a message has all of its words and passes its filters.`,
		Example: `  skein threads --limit 30
  skein threads is:unanswered newer_than:14d`,
		RunE: a.withCollection(func(ctx context.Context, args []string) error {
			if r.Limit < 1 || r.Limit > service.MaxLimit {
				return usererr.Errorf(usererr.Invalid,
					"the limit is %d; use 1 to %d, and --cursor for more", r.Limit, service.MaxLimit)
			}
			r.Zone = userZone()
			list, err := a.operator.Threads(ctx, r, strings.Join(args, " "))
			if err != nil {
				return err
			}
			if !a.json {
				a.explainResults(ctx, len(list.Threads), list.Notice)
			}
			defer a.noteNextPage(list.NextCursor)
			return a.print(list, func(p *printer) { p.threads(list.Threads) })
		}),
	}
	cmd.Flags().IntVarP(&r.Limit, "limit", "n", 10, "most threads to show, up to 100")
	cmd.Flags().StringVar(&r.Cursor, "cursor", "", "go on from the page that gave this `cursor`")
	a.addUserFlags(cmd)
	return cmd
}

func (a *app) noteNextPage(cursor string) {
	if cursor != "" && !a.json {
		notef("For more, add --cursor=%s", cursor)
	}
}

func (p *printer) threads(threads []service.ThreadSummary) {
	for _, t := range threads {
		facts := []string{count(t.MessageCount, "message")}
		if t.HasAttachments {
			facts = append(facts, "attachments")
		}
		if t.State != "" {
			facts = append(facts, string(t.State))
		}
		title := cmp.Or(search.Titled(t.Subject, t.Opening), noSubject)
		p.linef("%s  (%s)  %s", bold(title), strings.Join(facts, ", "), faint(t.ThreadID.String()))
		p.linef("   %s  %s%s", minute(t.Date), person(t.From), toWhom(t))
	}
}

// toWhom names the first recipient of a thread's latest message, and counts the others.
func toWhom(t service.ThreadSummary) string {
	if len(t.To) == 0 {
		return ""
	}
	to := " to " + formatAddress(t.To[0])
	if t.RecipientCount > 1 {
		to += " and " + strconv.Itoa(t.RecipientCount-1) + " more"
	}
	return to
}
