package main

import (
	"cmp"
	"context"
	"errors"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skein/skein/internal/service"
)

func (a *app) briefCommand() *cobra.Command {
	var r service.Request
	cmd := &cobra.Command{
		Use:   "brief NAME",
		Short: "Show what is known about a person, an organisation or a reference",
		Long: `Brief shows the current facts, the open tasks both ways, the latest threads and the people
involved. NAME is an address, a person's name, a domain, a reference such as an invoice's
number, a file's name, a link, or an id.`,
		Example: `  skein brief ben@cafe.example
  skein brief cafe.example
  skein brief "invoice 2041"`,
		Args: needs(1, math.MaxInt, "a name"),
		RunE: a.withCollection(func(ctx context.Context, args []string) error {
			if err := a.catchUpFindings(ctx, a.operator.Collection()); err != nil {
				return err
			}
			b, err := a.operator.Brief(ctx, r, strings.Join(args, " "))
			if err != nil {
				return withChoices(err)
			}
			openings, err := a.operator.Openings(ctx, "", b.ThreadIDs())
			if err != nil {
				return err
			}
			return a.print(b, func(p *printer) { p.brief(b, openings) })
		}),
	}
	cmd.Flags().IntVarP(&r.Limit, "limit", "n", 10, "most facts, and most tasks each way, up to 100")
	a.addUserFlags(cmd)
	return cmd
}

// withChoices lists the choices on stderr if the error is that a name fits several. It returns the error.
func withChoices(err error) error {
	if ambiguous, is := errors.AsType[*service.AmbiguousError](err); is {
		for _, c := range ambiguous.Choices {
			notef("%s  %-12s %6d  %s", c.ID, c.Kind, c.Messages, formatAddress(c.Name))
		}
	}
	return err
}

func (p *printer) brief(b *service.Brief, openings service.Openings) {
	if b.Person != nil {
		p.personRow("", service.Person{Person: b.Person})
	} else {
		p.linef("%s  (%s; %s in %s)", bold(b.Entity.Name), b.Entity.Kind, count(b.Entity.Messages, "message"), count(b.Entity.Threads, "thread"))
	}
	p.heading("Current facts", len(b.Facts))
	p.memories(b.Facts)
	p.heading("Open tasks that they owe", len(b.Owes))
	p.tasks("  ", b.Owes)
	p.heading("Open tasks that they are owed", len(b.IsOwed))
	p.tasks("  ", b.IsOwed)
	p.heading("Open tasks in its threads", len(b.Tasks))
	p.tasks("  ", b.Tasks)
	p.heading("Latest threads", len(b.Threads))
	for _, t := range b.Threads {
		p.threadRow(t.Thread, openings)
		p.wrapped("      ", t.Evidence)
	}
	p.heading("People, by recent threads", len(b.People))
	for _, c := range b.People {
		p.linef("  %6d  %s", c.Threads, formatAddress(c.Address))
	}
	p.heading("Related, by recent threads", len(b.Related))
	for _, e := range b.Related {
		p.linef("  %6d  %-12s  %s", e.Threads, e.Kind, e.Name)
	}
	if len(b.More) > 0 {
		p.linef("\n%s", faint("There are more facts or tasks; --limit shows them."))
	}
}

// heading prints the title of a list, unless that is empty.
func (p *printer) heading(title string, items int) {
	if items > 0 {
		p.linef("\n%s", bold(title))
	}
}

func (p *printer) threadRow(t service.RecentThread, openings service.Openings) {
	title := cmp.Or(openings.Title(t.ThreadID, t.Subject), noSubject)
	p.linef("  %s  %s  %s", day(t.Date), title, faint(t.ThreadID.String()))
}

func (a *app) entitiesCommand() *cobra.Command {
	var (
		r    service.Request
		kind string
	)
	cmd := &cobra.Command{
		Use:   "entities [TEXT]",
		Short: "List the organisations, references, documents and links that tie threads together",
		Long: `Entities lists those in the most threads, or those whose names contain TEXT. Without
TEXT, it leaves out what only one message mentions. "skein brief" shows one.`,
		Example: `  skein entities --kind organization
  skein entities invoice`,
		RunE: a.withCollection(func(ctx context.Context, args []string) error {
			if err := a.catchUpFindings(ctx, a.operator.Collection()); err != nil {
				return err
			}
			list, err := a.operator.Entities(ctx, r, kind, strings.Join(args, " "))
			if err != nil {
				return err
			}
			if !a.json {
				a.explainResults(ctx, len(list.Entities), list.Notice)
			}
			return a.print(list, func(p *printer) {
				for _, e := range list.Entities {
					p.linef("%14s  %-12s  %s", count(e.Threads, "thread"), e.Kind, bold(e.Name))
				}
			})
		}),
	}
	cmd.Flags().StringVar(&kind, "kind", "", "only this `kind`: organization, reference, document or link")
	cmd.Flags().IntVarP(&r.Limit, "limit", "n", 20, "most entities to list")
	a.addUserFlags(cmd)
	return cmd
}

func (a *app) expertsCommand() *cobra.Command {
	var r service.Request
	cmd := &cobra.Command{
		Use:   "experts SUBJECT",
		Short: "Say who answers questions on a subject",
		Long: `Experts searches for the subject, and lists who has replied to others in the best threads,
each with those threads. The subject is a query as for search.`,
		Example: `  skein experts "kiln repairs"
  skein experts invoices newer_than:1y`,
		Args: needs(1, math.MaxInt, "a subject"),
		RunE: a.withCollection(func(ctx context.Context, args []string) error {
			r.Zone = userZone()
			list, err := a.operator.Experts(ctx, r, strings.Join(args, " "))
			if err != nil {
				return err
			}
			if !a.json {
				a.explainResults(ctx, len(list.Experts), list.Notice)
			}
			if list.Weak && len(list.Experts) > 0 && !a.json {
				notef("No thread matches the subject well, so these may know nothing of it.")
			}
			return a.print(list, func(p *printer) {
				for _, e := range list.Experts {
					p.linef("%s  (replied in %s)", bold(formatAddress(e.Address)), count(e.Threads, "thread"))
					for _, answer := range e.Answers {
						p.threadRow(answer, nil)
					}
				}
			})
		}),
	}
	cmd.Flags().IntVarP(&r.Limit, "limit", "n", 5, "most people to list")
	a.addUserFlags(cmd)
	return cmd
}
