package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/service"
)

func (a *app) countCommand() *cobra.Command {
	var (
		q  search.Query
		r  service.Request
		by string
	)
	cmd := &cobra.Command{
		Use:   "count [QUERY]",
		Short: "Count the messages that match",
		Long: `Count says how many messages have all of a query's words and pass its filters, and in
how many threads they are. The query is as for search. Meaning plays no part.`,
		Example: `  skein count 'invoice -paid'
  skein count from:example.com --by month
  skein count newer_than:30d --by from --limit 10`,
		Args: func(_ *cobra.Command, args []string) error {
			q.Text = strings.Join(args, " ")
			return q.Check()
		},
		RunE: a.withCollection(func(ctx context.Context, _ []string) error {
			r.Zone = userZone()
			found, err := a.operator.Count(ctx, r, q, search.Breakdown(by))
			if err != nil {
				return err
			}
			if !a.json {
				a.explainResults(ctx, found.Messages, found.Explanation)
			}
			return a.print(found, func(p *printer) { p.count(found) })
		}),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&by, "by", "", "also count by this `key`: month, day, from, domain or label")
	flags.IntVarP(&r.Limit, "limit", "n", 0, "most groups to show: the largest, or the latest (default all)")
	addFilterFlags(flags, &q)
	a.addUserFlags(cmd)
	return cmd
}

func (p *printer) count(c *service.Count) {
	for _, g := range c.Groups {
		p.linef("%7d  %s", g.Messages, cmp.Or(g.Key, "(none)"))
	}
	if c.MoreGroups > 0 {
		p.linef("         and %s", count(c.MoreGroups, "more group"))
	}
	p.linef("%s in %s", count(c.Messages, "message"), count(c.Threads, "thread"))
}
