package main

import (
	"context"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skein/skein/internal/domain/memory"
)

func (a *app) rememberCommand() *cobra.Command {
	var in memory.Input
	cmd := &cobra.Command{
		Use:   "remember TEXT",
		Short: "Write a memory",
		Long:  "Remember keeps one fact. A later value for the same --subject and --key retires the\nearlier ones, unless they have more authority; then it waits for `skein review`.",
		Example: `  skein remember 'The Pro plan costs $349.' --subject "Pro plan" --key price --source m2@example.com
  skein remember "Never promise a delivery date." --type procedural --pin`,
		Args: needs(1, math.MaxInt, "the text to remember"),
		RunE: a.withCollection(func(ctx context.Context, words []string) error {
			in.Text = strings.Join(words, " ")
			receipt, err := a.operator.Remember(ctx, "", in)
			if err != nil {
				return err
			}
			return a.print(receipt, func(p *printer) { p.receipt(receipt) })
		}),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&in.Subject, "subject", "", "whom or what it is about")
	flags.StringVar(&in.Key, "key", "", "which fact about the subject, such as price")
	timeFlag(flags, &in.Observed, "observed", pastTime, "the `time` at which it was so (default: its latest message's, or now)")
	flags.StringArrayVar(&in.Sources, "source", nil, "the `id` of a message or memory that it rests on")
	flags.StringArrayVar(&in.Supersedes, "supersedes", nil, "the `id` of a memory that it replaces")
	flags.StringVar(&in.Type, "type", "semantic", strings.Join(memory.Types, ", "))
	flags.StringVar((*string)(&in.Authority), "authority", "", "casual, normal (default) or approved")
	flags.BoolVar(&in.Inferred, "inferred", false, "it is a conclusion, and nobody said so")
	flags.StringVar(&in.Visibility, "visibility", "collection", "collection, or agent for the command line alone")
	timeFlag(flags, &in.Expires, "expires", futureTime, "the `time` at which it stops being so, such as 90d or a date")
	metadataFlag(flags, &in.Metadata, "a `name=value` to filter by")
	flags.BoolVar(&in.Pinned, "pin", false, "make it a rule that leads every context")
	return cmd
}
