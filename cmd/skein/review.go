package main

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/govern/review"
)

func (a *app) desk() review.Queue {
	return review.Queue{Collection: a.collection, Memories: a.shelf(), Agent: operator}
}

func (a *app) reviewCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "review",
		Short: "List what is held; hold and release",
		Long:  "Review lists the messages and memories that are in no recall, and why. `skein show`\nprints a held message whole, and `skein forget` removes one for good.",
		Example: `  skein review
  skein review release m7@example.com
  skein review hold --sender mallory@example.net`,
		Args: noArguments,
		RunE: a.withCollection(func(ctx context.Context, _ []string) error {
			items, err := a.desk().List(ctx)
			if err != nil {
				return err
			}
			return a.print(map[string]any{"items": items}, func(p *printer) { p.held(items) })
		}),
	}
	var (
		what             review.Selection
		all, quarantined bool
	)
	decide := func(use, short, done, listed string, do func(context.Context) (review.Decision, error)) *cobra.Command {
		sub := &cobra.Command{
			Use: use, Short: short,
			Args: func(_ *cobra.Command, ids []string) error {
				what.IDs = ids
				if len(ids) == 0 && what.Sender == "" && !all && !quarantined {
					return errors.New("name some messages or memories, or give a flag that selects them")
				}
				return nil
			},
			RunE: a.withCollection(func(ctx context.Context, _ []string) error {
				d, err := do(ctx)
				if err != nil {
					return err
				}
				return a.print(d, func(p *printer) {
					p.linef("%s %s and %s.", done, count(d.Messages, "message"), count(d.Memories, "memory"))
					if what.Sender != "" {
						p.linef("%s is now %s the deny list.", what.Sender, listed)
					}
					for _, id := range d.BlockedBy {
						p.linef("A memory stays held until its source %s is released.", id.String())
					}
				})
			}),
		}
		sub.Flags().StringVar(&what.Sender, "sender", "", "all messages of the person with this `address`, now and later")
		cmd.AddCommand(sub)
		return sub
	}
	decide("hold [ID...]", "Take messages or memories out of recall, with what rests on them", "Held", "on", func(ctx context.Context) (review.Decision, error) {
		return a.desk().Hold(ctx, what)
	})
	release := decide("release [ID...]", "Let them in", "Released", "off", func(ctx context.Context) (review.Decision, error) {
		var levels []model.Level
		if all {
			levels = append(levels, model.Review)
		}
		if quarantined {
			levels = append(levels, model.Quarantine)
		}
		return a.desk().Release(ctx, what, levels...)
	})
	release.Flags().BoolVar(&all, "all", false, "all that awaits a review")
	release.Flags().BoolVar(&quarantined, "quarantined", false, "all that is in quarantine")
	return cmd
}

func (p *printer) held(items []review.Item) {
	if len(items) == 0 {
		notef("Nothing is held.")
	}
	for _, item := range items {
		p.linef("%s  %s  %s  %s", bold(string(item.Level)+": "+item.Type), day(item.Date), cmp.Or(item.Writer, person(item.From)), faint(item.ID.String()))
		p.linef("   why: %s", strings.Join(item.Reasons, "; "))
		p.wrapped("     ", strings.TrimSpace(item.Subject+"\n"+item.Text))
	}
}
