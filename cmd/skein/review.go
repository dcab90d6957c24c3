package main

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/service"
)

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
			list, err := a.operator.Review(ctx, everything)
			if err != nil {
				return err
			}
			return a.print(list, func(p *printer) { p.held(list) })
		}),
	}
	cmd.AddCommand(a.holdCommand(), a.releaseCommand())
	return cmd
}

func (p *printer) held(list *service.ReviewList) {
	if len(list.Items) == 0 {
		notef("Nothing is held.")
	}
	for _, item := range list.Items {
		what := bold(string(item.Level) + ": " + item.Type)
		p.linef("%s  %s  %s  %s", what, day(item.Date), cmp.Or(item.Writer, person(item.From)), faint(item.ID.String()))
		p.linef("   why: %s", strings.Join(item.Reasons, "; "))
		p.wrapped("     ", strings.TrimSpace(item.Subject+"\n"+item.Text))
	}
}

const senderUsage = "all messages of the person with this `address`, now and later"

var errNoSelection = errors.New("name some messages or memories, or give a flag that selects them")

func (a *app) holdCommand() *cobra.Command {
	var what service.HoldRequest
	cmd := &cobra.Command{
		Use:   "hold [ID...]",
		Short: "Take messages or memories out of recall, with what rests on them",
		Args: func(_ *cobra.Command, ids []string) error {
			if len(ids) == 0 && what.Sender == "" {
				return errNoSelection
			}
			return nil
		},
		RunE: a.withCollection(func(ctx context.Context, ids []string) error {
			what.IDs = ids
			done, err := a.operator.Hold(ctx, "", what)
			if err != nil {
				return err
			}
			return a.print(done, func(p *printer) {
				p.linef("Held %s and %s.", count(done.Messages, "message"), count(done.Memories, "memory"))
				if what.Sender != "" {
					p.linef("%s is now on the deny list.", what.Sender)
				}
			})
		}),
	}
	cmd.Flags().StringVar(&what.Sender, "sender", "", senderUsage)
	return cmd
}

func (a *app) releaseCommand() *cobra.Command {
	var (
		what             service.ReleaseRequest
		all, quarantined bool
	)
	cmd := &cobra.Command{
		Use:   "release [ID...]",
		Short: "Let them in",
		Args: func(_ *cobra.Command, ids []string) error {
			if len(ids) == 0 && what.Sender == "" && !all && !quarantined {
				return errNoSelection
			}
			return nil
		},
		RunE: a.withCollection(func(ctx context.Context, ids []string) error {
			what.IDs = ids
			if all {
				what.Levels = append(what.Levels, model.Review)
			}
			if quarantined {
				what.Levels = append(what.Levels, model.Quarantine)
			}
			return a.release(ctx, what)
		}),
	}
	cmd.Flags().StringVar(&what.Sender, "sender", "", senderUsage)
	cmd.Flags().BoolVar(&all, "all", false, "all that awaits a review")
	cmd.Flags().BoolVar(&quarantined, "quarantined", false, "all that is in quarantine")
	return cmd
}

func (a *app) release(ctx context.Context, what service.ReleaseRequest) error {
	done, err := a.operator.Release(ctx, "", what)
	if err != nil {
		return err
	}
	return a.print(done, func(p *printer) {
		p.linef("Released %s and %s.", count(done.Messages, "message"), count(done.Memories, "memory"))
		if what.Sender != "" {
			p.linef("%s is now off the deny list.", what.Sender)
		}
		for _, id := range done.BlockedBy {
			p.linef("A memory stays held until its source %s is released.", id.String())
		}
	})
}
