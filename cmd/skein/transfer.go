package main

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/skein/skein/graph"
	"github.com/skein/skein/internal/ops/transfer"
	"github.com/skein/skein/internal/store"
)

func (a *app) transferCommands() []*cobra.Command {
	return []*cobra.Command{a.backupCommand(), a.restoreCommand(), a.migrateCommand(), a.exportCommand()}
}

func (a *app) backupCommand() *cobra.Command {
	var replace bool
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the store into one file, also while it is in use",
		Long: `Backup writes every collection, or the one that --collection names, with vectors, cursors,
memories, keys and the audit log. The file is itself a store. It gets its name once it is
whole; after an interruption, the same command carries on.`,
		Example: `  skein backup skein-$(date +%F).db
  skein backup acme.db --collection acme --replace`,
		Args: needs(1, 1, "the name of a file"),
		RunE: a.withCollection(func(ctx context.Context, args []string) error {
			t := &transfer.Transfer{From: a.handle()}
			return a.printTransfer(a.runTransfer(ctx, t, "Backing up", func(ctx context.Context) (transfer.Report, error) {
				return t.Backup(ctx, args[0], replace)
			}))
		}),
	}
	cmd.Flags().BoolVar(&replace, "replace", false, "replace the file if it exists, once the new backup is whole")
	return cmd
}

func (a *app) restoreCommand() *cobra.Command {
	var c consent
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Bring back from a backup what the store lacks",
		Long: `Restore adds what only the backup has, to every collection or the one that --collection
names. Newer mail stays, what either has forgotten goes, and revoked keys stay revoked.
A daemon may run meanwhile. To go back to the backup's very state, restore into a new store.`,
		Example: `  skein restore skein-2026-01-05.db --dry-run
  skein restore skein-2026-01-05.db --store neo4j://localhost:7687 --yes`,
		Args: needs(1, 1, "the name of a backup"),
		RunE: a.withCollection(func(ctx context.Context, args []string) (err error) {
			backup, err := transfer.OpenBackup(ctx, args[0])
			if err != nil {
				return err
			}
			defer func() { err = cmp.Or(err, backup.Close()) }()
			t := &transfer.Transfer{From: (*store.Handle)(backup), To: a.handle()}
			return a.restore(ctx, c, t)
		}),
	}
	c.addFlags(cmd)
	return cmd
}

// restore shows what t would do and gets consent, unless it has that.
func (a *app) restore(ctx context.Context, c consent, t *transfer.Transfer) error {
	if c.dryRun || !c.yes {
		predicted, err := a.runTransfer(ctx, t, "Comparing", t.Rehearse)
		if err != nil {
			return err
		}
		notef("A restore into %s would do this:", a.location)
		if c.dryRun {
			return a.printTransfer(predicted, nil)
		}
		if err := a.confirm(ctx, func(p *printer) { p.transferred(predicted) }); err != nil {
			return err
		}
	}
	return a.printTransfer(a.runTransfer(ctx, t, "Restoring", t.Restore))
}

var bareAddress = regexp.MustCompile(`^[\w.-]+:\d+$`)

func (a *app) migrateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "migrate TARGET",
		Short: "Copy the store to another, SQLite or Neo4j",
		Long: `Migrate copies every collection, or the one that --collection names, to a SQLite file or a
Neo4j URL. Nothing is embedded again, and the store may be in use. Run it again to carry on
after an interruption, or to copy what has changed. It refuses to overwrite other data.
Neo4j's credentials come from NEO4J_USERNAME, NEO4J_PASSWORD and NEO4J_DATABASE.`,
		Example: `  skein migrate neo4j://localhost:7687
  skein migrate laptop.db --store neo4j://localhost:7687 --collection acme`,
		Args: cobra.MatchAll(needs(1, 1, "the store to copy to: a SQLite file or a Neo4j URL"), func(_ *cobra.Command, args []string) error {
			if bareAddress.MatchString(args[0]) {
				return fmt.Errorf("that would be a file's name; for a server, write neo4j://%s", args[0])
			}
			return nil
		}),
		RunE: a.withCollection(func(ctx context.Context, args []string) (err error) {
			target, err := graph.Open(ctx, args[0])
			if err != nil {
				return err
			}
			defer func() { err = cmp.Or(err, target.Close()) }()
			t := &transfer.Transfer{From: a.handle(), To: (*store.Handle)(target)}
			return a.printTransfer(a.runTransfer(ctx, t, "Migrating", t.Copy))
		}),
	}
}

// runTransfer runs one of t's methods under a bar. Only the flag narrows it to a collection: a
// default from the environment must not leave the others out of a backup.
func (a *app) runTransfer(ctx context.Context, t *transfer.Transfer, title string, run func(context.Context) (transfer.Report, error)) (transfer.Report, error) {
	var bar *progress
	t.Collection, t.Progress = a.collectionName, func(done, total int) {
		if bar == nil {
			bar = newCountProgress(title, total)
		}
		bar.set(done)
	}
	defer collectLess()()
	report, err := run(ctx)
	if bar != nil {
		bar.clear()
	}
	return report, err
}

func (a *app) printTransfer(r transfer.Report, err error) error {
	if err != nil {
		return err
	}
	return a.print(r, func(p *printer) { p.transferred(r) })
}

func (p *printer) transferred(r transfer.Report) {
	var rows [][]string
	for _, c := range r.Collections {
		rows = append(rows, []string{c.Collection, strconv.Itoa(c.Messages), strconv.Itoa(c.Memories)})
	}
	p.table([]string{"COLLECTION", "MESSAGES COPIED", "MEMORIES COPIED"}, rows)
	if r.Keys > 0 {
		p.linef("Keys copied: %d", r.Keys)
	}
	for _, c := range r.Collections {
		if c.Forgotten > 0 {
			p.linef("In %s, forgotten since and kept out: %d", c.Collection, c.Forgotten)
		}
		for _, removed := range c.Removed.Counts() {
			if removed.N > 0 {
				p.linef("In %s, %s, as in the original: %d", c.Collection, removed.Name, removed.N)
			}
		}
		if c.Pending > 0 {
			p.linef("In %s, chunks that await `skein embed`: %d", c.Collection, c.Pending)
		}
		if c.Incomplete {
			p.linef("In %s, some may be missing: the original is itself an unfinished copy.", c.Collection)
		}
	}
}
