package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/store/audit"
)

// operator is whoever has the store itself, and so every right.
var operator = memory.Agent{Name: audit.Local, Writer: audit.Local, Trust: model.Approved, Admin: true, Vault: true}

func (a *app) shelf() *memory.Store { return memory.NewStore(a.handle(), a.collection, a.embedder()) }

func timeFlag(flags *pflag.FlagSet, into *time.Time, name string, direction time.Duration, usage string) {
	flags.Func(name, usage, func(value string) (err error) {
		*into, err = parseMoment(value, direction)
		return err
	})
}

func metadataFlag(flags *pflag.FlagSet, into *map[string]string, usage string) {
	flags.Func("meta", usage, func(entry string) error {
		name, value, ok := strings.Cut(entry, "=")
		if !ok {
			return errors.New("write it as name=value")
		} else if *into == nil {
			*into = map[string]string{}
		}
		(*into)[name] = value
		return nil
	})
}

func (a *app) rememberCommand() *cobra.Command {
	var d memory.Input
	cmd := &cobra.Command{
		Use:   "remember TEXT",
		Short: "Write a memory",
		Long:  "Remember keeps one fact. A later value for the same --subject and --key retires the\nearlier ones, unless they have more authority; then it waits for `skein review`.",
		Example: `  skein remember 'The Pro plan costs $349.' --subject "Pro plan" --key price --source m2@example.com
  skein remember "Never promise a delivery date." --type procedural --pin`,
		Args: needs(1, math.MaxInt, "the text to remember"),
		RunE: a.withCollection(func(ctx context.Context, words []string) error {
			d.Text = strings.Join(words, " ")
			r, err := a.shelf().Remember(ctx, operator, d, lookup.Stored)
			if err != nil {
				return err
			}
			return a.print(r, func(p *printer) { p.receipt(r) })
		}),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&d.Subject, "subject", "", "whom or what it is about")
	flags.StringVar(&d.Key, "key", "", "which fact about the subject, such as price")
	timeFlag(flags, &d.Observed, "observed", -1, "the `time` at which it was so (default: its latest message's, or now)")
	flags.StringArrayVar(&d.Sources, "source", nil, "the `id` of a message or memory that it rests on")
	flags.StringArrayVar(&d.Supersedes, "supersedes", nil, "the `id` of a memory that it replaces")
	flags.StringVar(&d.Type, "type", "semantic", strings.Join(memory.Types, ", "))
	flags.StringVar((*string)(&d.Authority), "authority", "", "casual, normal (default) or approved")
	flags.BoolVar(&d.Inferred, "inferred", false, "it is a conclusion, and nobody said so")
	flags.StringVar(&d.Visibility, "visibility", "collection", "collection, or agent for the command line alone")
	timeFlag(flags, &d.Expires, "expires", +1, "the `time` at which it stops being so, such as 90d or a date")
	metadataFlag(flags, &d.Metadata, "a `name=value` to filter by")
	flags.BoolVar(&d.Pinned, "pin", false, "make it a rule that leads every context")
	return cmd
}

func (a *app) recallCommand() *cobra.Command {
	var (
		q     memory.Query
		limit int
		agent = operator
	)
	cmd := &cobra.Command{
		Use:   "recall [QUERY]",
		Short: "Find the memories that hold now, or held then",
		Example: `  skein recall "what does the Pro plan cost?"
  skein recall price --as-of 2026-03-01
  skein recall --subject "Pro plan" --json`,
		RunE: a.withCollection(func(ctx context.Context, words []string) error {
			q.Text = strings.Join(words, " ")
			agent.Vault = q.Type == memory.Vault
			found, err := a.shelf().Recall(ctx, agent, q)
			if err != nil {
				return err
			}
			found.Memories = found.Memories[:min(len(found.Memories), max(limit, 0))]
			return a.print(found, func(p *printer) {
				p.memories(found.Memories)
				if len(found.Memories) == 0 {
					notef("Nothing found.")
				}
				if found.Withheld > 0 {
					notef("%d out of date and withheld; --past shows them.", found.Withheld)
				}
				if found.Pending > 0 {
					notef("%s can be found by words only, until `skein embed` has run.", count(found.Pending, "memory"))
				}
			})
		}),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Func("as-of", "what was current at this `time`; a date means its end, in UTC", func(value string) (err error) {
		q.AsOf, err = parseMoment(value, -1)
		if q.AsOf.Format(time.DateOnly) == value {
			q.AsOf = q.AsOf.AddDate(0, 0, 1).Add(-time.Microsecond)
		}
		return err
	})
	flags.BoolVar(&q.Past, "past", false, "also those that are superseded or have expired")
	flags.StringVar(&q.Subject, "subject", "", "only about this")
	flags.StringVar(&q.Key, "key", "", "only this fact")
	flags.StringVar(&q.Type, "type", "", "only of this type; the vault's are shown only so")
	metadataFlag(flags, &q.Metadata, "only with this `name=value`")
	flags.StringVar(&agent.Name, "agent", agent.Name, "see what the agent of this `name` sees")
	flags.IntVarP(&limit, "limit", "n", 10, "most memories to show")
	return cmd
}

func (a *app) whyCommand() *cobra.Command {
	return &cobra.Command{
		Use: "why ID", Short: "Walk a memory back to its messages", Example: "  skein why 7c9e6679-7425-40de-944b-e07fc1f90ae7", Args: needs(1, 1, "one memory's id"),
		RunE: a.withCollection(func(ctx context.Context, ids []string) error {
			hops, err := a.shelf().Why(ctx, operator, ids[0], nil)
			if err != nil {
				return err
			}
			return a.print(map[string]any{"hops": hops}, func(p *printer) { p.hops(hops) })
		}),
	}
}

func (a *app) memoryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "memory", Short: "Show, correct and rate one memory", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("memory takes show, history, update or feedback")
		},
	}
	sub := func(use, short string, do func(ctx context.Context, args []string) (memory.Memory, error)) *cobra.Command {
		_, operands, _ := strings.Cut(use, " ")
		n := len(strings.Fields(operands))
		return &cobra.Command{Use: use, Short: short, Args: needs(n, n, operands), RunE: a.withCollection(func(ctx context.Context, args []string) error {
			m, err := do(ctx, args)
			if err != nil {
				return err
			}
			return a.print(m, func(p *printer) { p.memories([]memory.Memory{m}) })
		})}
	}
	var (
		change  memory.Change
		expires time.Time
	)
	update := sub("update ID", "Correct a memory, keeping its history", func(ctx context.Context, args []string) (memory.Memory, error) {
		if !expires.IsZero() {
			change.Expires = &expires
		}
		return a.shelf().Update(ctx, operator, args[0], change)
	})
	update.Flags().StringVar(&change.Text, "text", "", "the new text")
	metadataFlag(update.Flags(), &change.Metadata, "a `name=value`; together they replace the metadata")
	timeFlag(update.Flags(), &expires, "expires", +1, "the new expiry `time`")
	update.MarkFlagsOneRequired("text", "meta", "expires")

	cmd.AddCommand(
		sub("show ID", "Print a memory, whatever its status", func(ctx context.Context, args []string) (memory.Memory, error) {
			return a.shelf().Get(ctx, operator, args[0], nil)
		}),
		&cobra.Command{
			Use: "history ID", Short: "Print its writes, and the other values of its fact", Args: needs(1, 1, "one memory's id"),
			RunE: a.withCollection(func(ctx context.Context, ids []string) error {
				h, err := a.shelf().History(ctx, operator, ids[0], nil)
				if err != nil {
					return err
				}
				return a.print(h, func(p *printer) { p.history(h) })
			}),
		},
		update,
		sub("feedback ID helpful|unhelpful", "Move a memory's rank a little", func(ctx context.Context, args []string) (memory.Memory, error) {
			if args[1] != "helpful" && args[1] != "unhelpful" {
				a.started = false
				return memory.Memory{}, fmt.Errorf("feedback is helpful or unhelpful, not %q", args[1])
			}
			return a.shelf().Rate(ctx, operator, args[0], args[1] == "helpful")
		}),
	)
	return cmd
}
