package main

import (
	"cmp"
	"context"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skein/skein/internal/service"
)

func (a *app) tasksCommand() *cobra.Command {
	var (
		r      service.Request
		filter service.TaskFilter
		dueBy  string
	)
	cmd := &cobra.Command{
		Use:   "tasks",
		Short: "List the requests and promises that are open, and close them",
		Long: `Tasks lists the requests and promises in your mail and chat, the latest first, each with
its sentence, who owes whom, and when it is due. If the collection knows its own addresses
(skein policy set --me), it lists those that you owe or are owed, and otherwise everyone's.

A task is open until you close it, or until a later message seems to answer it.`,
		Example: `  skein tasks --owed by_me --due-by 2026-03-31
  skein tasks --with ben@cafe.example --status all
  skein tasks close ID`,
		Args: noArguments,
		RunE: a.withCollection(func(ctx context.Context, _ []string) (err error) {
			filter.DueBy, err = service.ParseDueBy(dueBy)
			if err != nil {
				return err
			}
			if err := a.catchUpFindings(ctx, a.operator.Collection()); err != nil {
				return err
			}
			list, err := a.operator.Tasks(ctx, r, filter)
			if err != nil {
				return withChoices(err)
			}
			if !a.json {
				a.explainResults(ctx, len(list.Tasks), list.Notice)
			}
			defer a.noteNextPage(list.NextCursor)
			return a.print(list, func(p *printer) { p.tasks("", list.Tasks) })
		}),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&filter.Owed, "owed", "", "only this `side`: by_me or to_me; anyone adds the tasks between others")
	flags.StringVar(&filter.With, "with", "", "only those of the person, organisation or reference with this `name`")
	flags.StringVar(&filter.Kind, "kind", "", "only this `kind`: request or promise")
	flags.StringVar(&filter.Status, "status", "open", "`status` to list: open, answered, closed or all")
	flags.StringVar(&dueBy, "due-by", "", "only those that are due by this `date`")
	flags.IntVarP(&r.Limit, "limit", "n", 20, "most tasks to show")
	flags.StringVar(&r.Cursor, "cursor", "", "go on from the page that gave this `cursor`")
	a.addUserFlags(cmd)
	cmd.AddCommand(
		a.verdictCommand("close ID...", "Mark tasks as done", (*service.Session).CloseTask),
		a.verdictCommand("reopen ID...", "Mark tasks as open, whatever later messages say", (*service.Session).ReopenTask),
	)
	return cmd
}

// A decider closes a task or opens it again.
type decider func(s *service.Session, ctx context.Context, collection, id string) (*service.Task, error)

func (a *app) verdictCommand(use, short string, decide decider) *cobra.Command {
	return &cobra.Command{
		Use:   use,
		Short: short,
		Args:  needs(1, math.MaxInt, "the id of a task"),
		RunE: a.withCollection(func(ctx context.Context, ids []string) error {
			for _, id := range ids {
				task, err := decide(a.operator.Session, ctx, "", id)
				if err != nil {
					return err
				}
				if err := a.print(task, func(p *printer) { p.task("", *task) }); err != nil {
					return err
				}
			}
			return nil
		}),
	}
}

// catchUpFindings reads the collections' new messages for tasks and entities, with a progress bar if there are many.
func (a *app) catchUpFindings(ctx context.Context, collections ...string) error {
	const worthABar = 1000
	bar := newProgress("Finding tasks and entities")
	defer bar.clear()
	done := 0
	return a.operator.CatchUpFindings(ctx, collections, func(changes int) {
		done += changes
		if done > worthABar {
			bar.count(done, 0)
		}
	})
}

func (p *printer) tasks(margin string, tasks []service.Task) {
	for _, t := range tasks {
		p.task(margin, t)
	}
}

func (p *printer) task(margin string, t service.Task) {
	facts := []string{t.Kind, partyNames(t.OwedBy) + " owes " + partyNames(t.OwedTo)}
	if !t.Due.IsZero() {
		facts = append(facts, "due "+t.Due.Format("2006-01-02")+" ("+t.DueWords+")")
	}
	switch {
	case t.Guess:
		facts = append(facts, "probably answered by "+t.AnsweredBy.String())
	case t.Verdict != nil:
		facts = append(facts, "marked "+t.Status+" by "+t.Verdict.By)
	}
	p.wrapped(margin, t.Text)
	p.linef("%s  %s", margin, strings.Join(facts, "; "))
	p.linef("%s  %s", margin, faint(day(t.Date)+"  "+cmp.Or(t.Subject, noSubject)+"  "+t.MessageID))
	p.linef("%s  %s", margin, faint(t.ID.String()))
}

func partyNames(parties []service.Party) string {
	switch len(parties) {
	case 0:
		return "someone"
	case 1:
		return person(parties[0].Address)
	}
	return person(parties[0].Address) + " and " + count(len(parties)-1, "other")
}
