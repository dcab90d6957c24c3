package main

import (
	"cmp"
	"context"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/service"
)

func (a *app) peopleCommand() *cobra.Command {
	var limit int
	cmd := &cobra.Command{
		Use:   "people [WHO]",
		Short: "List people, show one, merge and split them",
		Long: `People lists those with the most messages, or those whom WHO fits: an address, a chat
id, an id, or words of a name. If it fits one person, you get their handles, recent
threads and frequent contacts.`,
		Example: `  skein people
  skein people ada@example.com
  skein people merge ada@example.com apark@example.org`,
		Args: cobra.ArbitraryArgs,
		RunE: a.withCollection(func(ctx context.Context, args []string) error {
			return a.showPeople(ctx, strings.Join(args, " "), limit)
		}),
	}
	cmd.Flags().IntVarP(&limit, "limit", "n", 20, "most people to list")
	a.addUserFlags(cmd)
	cmd.AddCommand(
		a.relinkCommand("merge HANDLE HANDLE...", "Make several handles one person", 2, (*service.Session).Merge),
		a.relinkCommand("split HANDLE...", "Take a handle from its person, or undo the merge of several", 1,
			(*service.Session).Split),
	)
	return cmd
}

// A relinker changes which handles are one person, and returns the first handle's person.
type relinker func(s *service.Session, ctx context.Context, collection string, handles []string) (*service.PersonOverview, error)

func (a *app) relinkCommand(use, short string, minHandles int, relink relinker) *cobra.Command {
	return &cobra.Command{
		Use:   use,
		Short: short,
		Args:  needs(minHandles, math.MaxInt, "at least "+count(minHandles, "handle")),
		RunE: a.withCollection(func(ctx context.Context, handles []string) error {
			overview, err := relink(a.operator.Session, ctx, "", handles)
			if err != nil {
				return err
			}
			return a.printPerson(ctx, overview)
		}),
	}
}

func (a *app) showPeople(ctx context.Context, query string, limit int) error {
	list, overview, err := a.operator.WhoIs(ctx, service.Request{Limit: limit}, query)
	switch {
	case err != nil:
		return err
	case query != "" && overview != nil:
		return a.printPerson(ctx, overview)
	case query != "" && list.Total == 0:
		return usererr.Errorf(usererr.NotFound, "%q: no such person; use an address or an id from the list of people", query)
	}
	a.noteIfEmpty(ctx)
	return a.print(list, func(p *printer) {
		for _, person := range list.People {
			p.personRow("", person)
		}
	})
}

func (a *app) printPerson(ctx context.Context, overview *service.PersonOverview) error {
	openings, err := a.operator.Openings(ctx, "", overview.ThreadIDs())
	if err != nil {
		return err
	}
	listOfOne := map[string]any{"people": []*service.PersonOverview{overview}}
	return a.print(listOfOne, func(p *printer) { p.overview(overview, openings) })
}

const noName = "(no name)"

func (p *printer) personRow(margin string, person service.Person) {
	var handles []string
	for _, h := range person.Handles {
		handles = append(handles, cmp.Or(h.Address, h.ID.String()))
	}
	p.linef("%s%6d  %s  %s", margin, person.Messages, bold(cmp.Or(person.Name, noName)), strings.Join(handles, ", "))
}

func (p *printer) overview(person *service.PersonOverview, openings service.Openings) {
	p.linef("%s  (%s, %d sent)", bold(cmp.Or(person.Name, noName)), count(person.Messages, "message"), person.Sent)
	for _, h := range person.Handles {
		p.linef("  %6d  %s  %s", h.Messages, cmp.Or(h.Address, h.Name), faint(h.ID.String()))
	}
	p.linef("\nRecent threads")
	for _, t := range person.Threads {
		p.threadRow(t, openings)
	}
	p.linef("\nContacts, by shared threads")
	for _, c := range person.Contacts {
		p.linef("  %6d  %s", c.Threads, formatAddress(c.Address))
	}
	if len(person.Namesakes) > 0 {
		p.linef("\nOf the same name; `skein people merge` joins them, if you know that they are one")
	}
	for _, namesake := range person.Namesakes {
		p.personRow("  ", service.Person{Person: namesake})
	}
}
