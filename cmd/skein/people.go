package main

import (
	"cmp"
	"context"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/people"
	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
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
	relink := func(use, short string, least int, do func(context.Context, store.Collection, audit.Actor, []string) error) {
		cmd.AddCommand(&cobra.Command{
			Use: use, Short: short,
			Args: needs(least, math.MaxInt, "at least "+count(least, "handle")),
			RunE: a.withCollection(func(ctx context.Context, names []string) error {
				if err := do(ctx, a.collection, localActor, names); err != nil {
					return err
				}
				return a.showPeople(ctx, names[0], limit)
			}),
		})
	}
	relink("merge HANDLE HANDLE...", "Make several handles one person", 2, people.MergeHandles)
	relink("split HANDLE...", "Take a handle from its person, or undo the merge of several", 1, people.SplitHandles)
	return cmd
}

func (a *app) showPeople(ctx context.Context, query string, limit int) error {
	census, err := people.LoadList(ctx, a.collection)
	if err != nil {
		return err
	}
	found := census.Find(query)
	if query == "" || len(found) > 1 {
		found = append([]*people.Person{}, found[:min(len(found), max(limit, 0))]...)
		a.noteIfEmpty(ctx)
		return a.print(map[string]any{"people": found}, func(p *printer) { p.people("", found) })
	}
	one, _, err := census.One(query)
	if err != nil {
		return err
	}
	portrait, err := census.Overview(ctx, one)
	if err != nil {
		return err
	}
	openings, err := search.Openings(ctx, a.collection, people.ThreadIDs(portrait.Threads))
	if err != nil {
		return err
	}
	return a.print(map[string]any{"people": []*people.Overview{portrait}}, func(p *printer) { p.portrait(portrait, openings) })
}

func (p *printer) people(margin string, all []*people.Person) {
	for _, person := range all {
		var handles []string
		for _, h := range person.Handles {
			handles = append(handles, cmp.Or(h.Address, h.ID.String()))
		}
		p.linef("%s%6d  %s  %s", margin, person.Messages, bold(cmp.Or(person.Name, "(no name)")), strings.Join(handles, ", "))
	}
}

func (p *printer) portrait(person *people.Overview, openings map[model.ID]search.Line) {
	p.linef("%s  (%s, %d sent)", bold(cmp.Or(person.Name, "(no name)")), count(person.Messages, "message"), person.Sent)
	for _, h := range person.Handles {
		p.linef("  %6d  %s  %s", h.Messages, cmp.Or(h.Address, h.Name), faint(h.ID.String()))
	}
	p.linef("\nRecent threads")
	for _, t := range person.Threads {
		title := search.Titled(t.Subject, openings[t.ThreadID].Text)
		p.linef("  %s  %s  %s", day(t.Date), cmp.Or(title, noSubject), faint(t.ThreadID.String()))
	}
	p.linef("\nContacts, by shared threads")
	for _, c := range person.Contacts {
		p.linef("  %6d  %s", c.Threads, spell(c.Address)[0])
	}
	if len(person.Namesakes) > 0 {
		p.linef("\nOf the same name; `skein people merge` joins them, if you know that they are one")
		p.people("  ", person.Namesakes)
	}
}
