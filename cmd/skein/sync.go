package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/server/daemon"
	"github.com/skein/skein/internal/sources/journal"
	"github.com/skein/skein/internal/sources/runner"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/lease"
)

func (a *app) syncCommand() *cobra.Command {
	var (
		pass    runner.Pass
		noEmbed bool
	)
	cmd := &cobra.Command{
		Use:   "sync [SOURCE...]",
		Short: "Bring the sources up to date, once",
		Long: `Sync does one pass over the config's sources, or the named ones, and then embeds.
It retries what may pass, and exits 1 if any inbox or folder still fails. A daemon
lends it the source for the pass.

"agentmail" needs no config: it reads AGENTMAIL_API_KEY, and honours
AGENTMAIL_INBOX_ID and AGENTMAIL_AFTER.`,
		Example: `  skein sync
  AGENTMAIL_API_KEY=am_... skein sync agentmail --collection '{inbox}'
  skein sync work --only INBOX --from-start`,
		Args: func(_ *cobra.Command, names []string) error {
			if len(names) != 1 && (len(pass.Only) > 0 || pass.FromStart || pass.ConfirmDeletions) {
				return errors.New("name one source for --only, --from-start and --confirm-deletions")
			}
			if len(pass.Only) > 0 && pass.ConfirmDeletions {
				return errors.New("--confirm-deletions needs the whole source; leave out --only")
			}
			return nil
		},
		ValidArgsFunction: a.completeSources,
		RunE: a.withCollection(func(ctx context.Context, names []string) error {
			sources, closeSources, err := a.openSources(names)
			if err != nil {
				return err
			}
			sources = slices.DeleteFunc(sources, func(s daemon.Source) bool { return s.Connector == nil })
			if len(sources) == 0 {
				return errors.New("there is no source to sync; add one to the config, which `skein init` writes and --config names (webhooks need `skein serve`)")
			}
			runs, syncErr := a.syncOnce(ctx, sources, pass)
			closeSources()
			if err := a.reportRuns(ctx, runs); err != nil {
				return cmp.Or(syncErr, err)
			}
			if !noEmbed && ctx.Err() == nil {
				syncErr = cmp.Or(syncErr, a.embedFor(ctx, sources))
			}
			if syncErr == nil && slices.ContainsFunc(runs, func(r journal.Run) bool { return r.Rejected > 0 }) {
				return errRejected
			}
			return syncErr
		}),
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&pass.Only, "only", nil, "sync this inbox, folder or path alone; `name` as in \"skein runs\"")
	flags.BoolVar(&pass.FromStart, "from-start", false, "read everything again; nothing is duplicated")
	flags.BoolVar(&pass.ConfirmDeletions, "confirm-deletions", false, "carry out a mass deletion that is being held")
	flags.BoolVar(&noEmbed, "no-embed", false, "leave the vectors for a later \"skein embed\"")
	return cmd
}

// syncOnce runs the sources side by side, and returns the first one's error.
func (a *app) syncOnce(ctx context.Context, sources []daemon.Source, pass runner.Pass) ([]journal.Run, error) {
	var (
		runs, errs = make([]journal.Run, len(sources)), make([]error, len(sources))
		all        sync.WaitGroup
		mu         sync.Mutex
		bar        = newCountProgress("Syncing", 0)
		messages   int
	)
	defer bar.clear()
	member := a.join(ctx)
	defer member.Leave()
	committed := func(b *connectors.Batch) {
		mu.Lock()
		defer mu.Unlock()
		messages += len(b.Messages)
		bar.set(messages)
	}
	for i, s := range sources {
		all.Go(func() {
			r := &runner.Runner{Source: s.Source, Store: a.store, Member: member, Log: a.logger(), Committed: committed}
			run, err := r.Once(ctx, pass)
			runs[i] = *run
			if err != nil {
				errs[i] = fmt.Errorf("%s: %w", s.Name, err)
			}
		})
	}
	all.Wait()
	return runs, cmp.Or(errs...)
}

// join lets a command share work with the daemons and the other commands on its store.
func (a *app) join(ctx context.Context) *lease.Member {
	return lease.Join(ctx, a.handle().System(), lease.Options{Length: a.config.Lease, Log: a.logger()})
}

func (a *app) reportRuns(ctx context.Context, runs []journal.Run) error {
	err := a.print(map[string]any{"runs": runs}, func(p *printer) {
		for _, r := range runs {
			p.linef("%s: %s", r.Source, outcome(r))
		}
	})
	for _, r := range runs {
		parts, _ := journal.Parts(ctx, a.handle().System(), r.Source) // The notes are in `skein runs` too.
		for _, part := range parts {
			if note := noteOf(part); note != "" && part.Error == "" {
				notef("%s: %s", partName(part), note)
			}
		}
	}
	return err
}

// embedFor drains the backlog of each collection that the sources write to.
func (a *app) embedFor(ctx context.Context, sources []daemon.Source) error {
	fed := map[string]bool{}
	for _, s := range sources {
		parts, err := journal.Parts(ctx, a.handle().System(), s.Name)
		if err != nil {
			return err
		}
		for _, part := range parts {
			fed[part.Collection] = true
		}
	}
	names, err := a.handle().Backlogged(ctx)
	if err != nil {
		return err
	}
	var collections []store.Collection
	for _, name := range names {
		if c, err := a.handle().Collection(name); err == nil && fed[name] {
			collections = append(collections, c)
		}
	}
	return a.embedAfterWriting(ctx, collections...)
}
