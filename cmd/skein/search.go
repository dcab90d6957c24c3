package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/service"
)

func (a *app) searchCommand() *cobra.Command {
	var q search.Query
	cmd := &cobra.Command{
		Use:   "search QUERY",
		Short: "Find threads by words and by meaning",
		Long: `Search takes a question as you would ask it, and shows the best threads with the
passages that matched. "-" reads a query a line and, with --json, answers a line each.

A query may have exact parts, which decide what may match:

  "a phrase"   -word   a OR b   ( )   pre*   subject:   filename:
  from:   to:   cc:   with:   in:   label:   source:   kind:   has:attachment
  after:   before:   newer_than:7d   is:unanswered   is:awaiting   is:bulk

Operators alone list the newest messages that pass them. Quote the query, and put --
before one that starts with "-".`,
		Example: `  skein search "what discount did the customer get?"
  skein search '"main office" from:"Ada Park" after:2026-01 -is:bulk'
  skein search INV-2026-0418
  skein search 'invoice -paid' --has-attachment --sort newest --by message --json`,
		Args: func(cmd *cobra.Command, args []string) error {
			q.Text = strings.Join(args, " ")
			if err := cmp.Or(q.Check(), q.CheckLimit()); err != nil || len(q.Conditions) > 0 {
				return err
			}
			return needs(1, math.MaxInt, "a query or a filter")(cmd, args)
		},
		RunE: a.withCollection(func(ctx context.Context, _ []string) error {
			if q.Text == "-" {
				return a.searchLines(ctx, q)
			}
			return a.search(ctx, q)
		}),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.IntVarP(&q.Limit, "limit", "n", 10, "most results to show")
	choiceFlag(cmd, (*string)(&q.Mode), "mode", "what to compare", "hybrid", "keyword", "semantic")
	choiceFlag(cmd, (*string)(&q.By), "by", "what one result is", "thread", "message")
	choiceFlag(cmd, (*string)(&q.Sort), "sort", "what comes first; by date, a message must have all the words", "relevance", "newest", "oldest")
	flags.StringVar(&q.Cursor, "cursor", "", "go on from the page that gave this `cursor`")
	addFilterFlags(flags, &q)
	a.addUserFlags(cmd)
	return cmd
}

// addFilterFlags adds the flags that stand for the query's operators.
func addFilterFlags(flags *pflag.FlagSet, q *search.Query) {
	filter := func(operator, usage string) {
		flags.Func(operator, usage, func(value string) error {
			q.Conditions = append(q.Conditions, search.Condition{Operator: operator, Value: value})
			return nil
		})
	}
	filter("from", "sent by this `person`: an address, a domain or a name")
	filter("to", "sent or copied to this `person`")
	filter("after", "on or after this `date`, such as 2026-03-31")
	filter("before", "before this `date`")
	filter("in", "in the chat or folder of this `name`")
	filter("kind", "of this `kind`: email, chat or document")
	filter("label", "with this `label`")
	filter("source", "from the source of this `name`")

	toggle := func(name, operator, value, usage string) {
		flags.BoolFunc(name, usage, func(setting string) error {
			on, err := strconv.ParseBool(setting)
			if err != nil {
				return err
			}
			q.Conditions = append(q.Conditions, search.Condition{Operator: operator, Value: value, Negated: !on})
			return nil
		})
	}
	toggle("has-attachment", "has", "attachment", "with an attachment")
	toggle("bulk", "is", "bulk", "only newsletters and notifications; --bulk=false leaves them out")
}

func (a *app) search(ctx context.Context, q search.Query) error {
	found, err := a.operator.Search(ctx, service.Request{Limit: q.Limit, Cursor: q.Cursor, Zone: userZone()}, q)
	if err != nil {
		return err
	}
	if found.WordsOnly {
		notef("Searched by words only: %s", found.ModelFault)
	}
	if !a.json && (len(found.Memories) == 0 || found.Explanation != "") {
		a.explain(ctx, &found.Answer)
	}
	if q.Cursor != "" || endsWithFullMatch(found.Results) { // Loose matches never end, so they are not worth the note.
		defer a.noteNextPage(found.NextCursor)
	}
	return a.print(found, func(p *printer) {
		p.memories(found.Memories)
		if len(found.Memories) > 0 {
			p.linef("")
		}
		p.results(found.Results)
	})
}

func endsWithFullMatch(results []search.Result) bool {
	if len(results) == 0 {
		return false
	}
	basis := results[len(results)-1].Hits[0].Matched
	return basis == search.AllWords || basis == search.FiltersAlone
}

// explain says on stderr why an answer may be less than the user hoped for.
func (a *app) explain(ctx context.Context, answer *search.Answer) {
	notePending(answer.PendingEmbeddings, answer.PendingThreads)
	a.explainResults(ctx, len(answer.Results), answer.Explanation)
	if answer.Weak {
		notef("Nothing matches well; the collection may hold no answer.")
	}
}

func notePending(chunks, threads int) {
	if chunks > 0 {
		notef("%s not yet found by meaning; `skein embed` catches up.", count(chunks, "chunk"))
	} else if threads > 0 {
		notef("Some threads were ranked without their own vectors; `skein embed` catches up.")
	}
}

// explainResults says on stderr that there are no results, or passes on what the service says of them.
func (a *app) explainResults(ctx context.Context, results int, notice string) {
	switch {
	case results > 0 && notice != "":
		notef("Note that %s.", notice)
	case results == 0:
		a.noteNothingFound(ctx, notice)
	}
}

func (a *app) noteNothingFound(ctx context.Context, reason string) {
	if a.noteIfEmpty(ctx) {
		return
	}
	if reason == "" {
		notef("Nothing found.")
		return
	}
	notef("Nothing found: %s.", reason)
}

// searchLines answers each line of stdin. A bad query gets an answer too, so that
// a program can pair lines with answers.
func (a *app) searchLines(ctx context.Context, q search.Query) error {
	stop := exitOnInterrupt(ctx)
	defer stop()
	var firstBad error
	lines := bufio.NewReader(os.Stdin)
	for {
		line, err := lines.ReadString('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if line == "" {
			return firstBad
		}
		q.Text = line
		err = a.search(ctx, q)
		if usererr.Is(err, usererr.Invalid) {
			bad := err.Error()
			firstBad = cmp.Or(firstBad, err)
			err = a.print(map[string]any{"results": []search.Result{}, "error": bad}, func(*printer) { notef("%s", bad) })
		}
		if err != nil {
			return err
		}
	}
}

func (p *printer) results(results []search.Result) {
	for i, r := range results {
		p.linef("%d. %s  (%s)", i+1, bold(cmp.Or(r.Subject, noSubject)), count(r.MessageCount, "message"))
		for _, hit := range r.Hits {
			p.linef("   %s  %s  %s  %s", day(hit.Date), person(hit.From), originAndBasis(hit), faint(hit.ID.String()))
			if len(hit.Flags) > 0 {
				p.linef("   flagged: %s", strings.Join(hit.Flags, ", "))
			}
			p.lines(hit.Before)
			if hit.Quoted {
				p.wrapped("   > ", hit.Passage)
			} else {
				p.wrapped("     ", hit.Passage)
			}
			p.lines(hit.After)
			if hit.Correction != nil {
				p.wrapped("   ! ", "later, "+person(hit.Correction.From)+": "+hit.Correction.Text)
			}
		}
		p.linef("")
	}
}

// originAndBasis says where a hit is from, and warns if it has none of the words.
func originAndBasis(hit search.Hit) string {
	if hit.Matched == search.MeaningAlone {
		return hit.Origin() + ", by meaning alone"
	}
	return hit.Origin()
}

func (p *printer) lines(lines []search.Line) {
	for _, line := range lines {
		p.linef("   | %s", faint(cmp.Or(line.From.Name, line.From.Address)+": "+line.Text))
	}
}
