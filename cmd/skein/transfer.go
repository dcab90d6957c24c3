package main

import (
	"context"
	"fmt"
	"regexp"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/skein/skein/internal/service"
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
			report, err := a.transfer("Backing up", args[0], func(r service.TransferRequest) (service.TransferReport, error) {
				return a.operator.Backup(ctx, r, replace)
			})
			if err != nil {
				return err
			}
			return a.printTransfer(report)
		}),
	}
	cmd.Flags().BoolVar(&replace, "replace", false, "replace the file if it exists, once the new backup is whole")
	return cmd
}

func (a *app) restoreCommand() *cobra.Command {
	var flags consentFlags
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Bring back from a backup what the store lacks",
		Long: `Restore adds what only the backup has, to every collection or the one that --collection
names. Newer mail stays, what either has forgotten goes, and revoked keys stay revoked.
A daemon may run meanwhile. To go back to the backup's very state, restore into a new store.`,
		Example: `  skein restore skein-2026-01-05.db --dry-run
  skein restore skein-2026-01-05.db --store neo4j://localhost:7687 --yes`,
		Args: needs(1, 1, "the name of a backup"),
		RunE: a.withCollection(func(ctx context.Context, args []string) error { return a.restore(ctx, args[0], flags) }),
	}
	flags.add(cmd)
	return cmd
}

// restore first shows what it would do and asks, unless the flags say to go ahead.
func (a *app) restore(ctx context.Context, file string, flags consentFlags) error {
	run := func(title string, dryRun bool) (service.TransferReport, error) {
		return a.transfer(title, file, func(r service.TransferRequest) (service.TransferReport, error) {
			return a.operator.Restore(ctx, r, dryRun)
		})
	}
	if flags.dryRun || !flags.yes {
		predicted, err := run("Comparing", true)
		if err != nil {
			return err
		}
		notef("A restore into %s would do this:", a.location)
		if flags.dryRun {
			return a.printTransfer(predicted)
		}
		if err := confirm(ctx, func(p *printer) { p.transferred(predicted) }); err != nil {
			return err
		}
	}
	report, err := run("Restoring", false)
	if err != nil {
		return err
	}
	return a.printTransfer(report)
}

var bareAddress = regexp.MustCompile(`^[\w.-]+:\d+$`)

// refuseBareAddress keeps localhost:7687 from becoming a SQLite file of that name.
func refuseBareAddress(_ *cobra.Command, args []string) error {
	if bareAddress.MatchString(args[0]) {
		return fmt.Errorf("that would be a file's name; for a server, write neo4j://%s", args[0])
	}
	return nil
}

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
		Args: cobra.MatchAll(needs(1, 1, "the store to copy to: a SQLite file or a Neo4j URL"), refuseBareAddress),
		RunE: a.withCollection(func(ctx context.Context, args []string) error {
			report, err := a.transfer("Migrating", args[0], func(r service.TransferRequest) (service.TransferReport, error) {
				return a.operator.Migrate(ctx, r)
			})
			if err != nil {
				return err
			}
			return a.printTransfer(report)
		}),
	}
}

// A transferFunc carries out a backup, a restore or a migration.
type transferFunc func(service.TransferRequest) (service.TransferReport, error)

// transfer calls run under a progress bar. Only the flag --collection narrows the request: a
// default from the environment must not leave the other collections out of a backup.
func (a *app) transfer(title, location string, run transferFunc) (service.TransferReport, error) {
	bar := newProgress(title)
	defer bar.clear()
	restoreGC := relaxGC()
	defer restoreGC()
	return run(service.TransferRequest{Location: location, Collection: a.collectionName, Progress: bar.count})
}

func (a *app) printTransfer(r service.TransferReport) error {
	return a.print(r, func(p *printer) { p.transferred(r) })
}

func (p *printer) transferred(r service.TransferReport) {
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
			p.linef("In %s, not restored because forgotten after the backup was made: %d", c.Collection, c.Forgotten)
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
