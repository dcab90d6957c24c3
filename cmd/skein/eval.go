package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/service"
)

func (a *app) evalCommand() *cobra.Command {
	var q search.Query
	cmd := &cobra.Command{
		Use:   "eval FILE",
		Short: "Score the search on questions whose answers you know",
		Long: `Eval asks each question in a JSON Lines file, and says how often the answer, and its
thread, is among the first results. Run it before and after a change of model or an upgrade.
"-" is standard input. A line looks like this, and "kind" is optional:

  {"question": "what discount did Ben get?", "message_id": "m2@example.com", "kind": "sales"}`,
		Example: `  skein eval questions.jsonl
  skein eval questions.jsonl --mode keyword --json`,
		Args: needs(1, 1, "a file of questions"),
		RunE: a.withCollection(func(ctx context.Context, args []string) error {
			file := os.Stdin
			if args[0] != "-" {
				opened, err := os.Open(args[0])
				if err != nil {
					return fmt.Errorf("%w; name a JSON Lines file, or \"-\" for standard input", err)
				}
				defer opened.Close()
				file = opened
			}
			q.Zone = userZone()
			e, err := a.operator.Evaluate(ctx, file, q)
			if err != nil {
				return err
			}
			if !a.json {
				notePending(e.PendingEmbeddings, e.PendingThreads)
			}
			return a.print(e, func(p *printer) { p.evaluation(e) })
		}),
	}
	choiceFlag(cmd, (*string)(&q.Mode), "mode", "what to compare", "hybrid", "keyword", "semantic")
	return cmd
}

func (p *printer) evaluation(e *service.Evaluation) {
	for _, o := range e.Outcomes {
		if o.ThreadRank == 0 {
			p.wrapped("missed: ", o.Question)
		}
	}
	p.linef("%-16s %9s  %-22s  %s", "KIND", "QUESTIONS", "THREAD IN TOP 1/5/10 %", "MESSAGE IN TOP 1/5/10 %")
	for _, kind := range slices.Sorted(maps.Keys(e.Kinds)) {
		p.figures(kind, e.Kinds[kind])
	}
	p.figures("all", e.Figures)
}

func (p *printer) figures(name string, f service.Figures) {
	p.linef("%-16s %9d  %6.1f %6.1f %6.1f    %6.1f %6.1f %6.1f", name, f.Questions,
		f.Thread.Top1, f.Thread.Top5, f.Thread.Top10, f.Message.Top1, f.Message.Top5, f.Message.Top10)
}
