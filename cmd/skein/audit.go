package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
)

func (a *app) auditCommand() *cobra.Command {
	var (
		filter         audit.Filter
		verify, ofKeys bool
		kept           string
	)
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Show who wrote and who was shown what",
		Long: `Audit lists a collection's writes, and the reads through MCP and HTTP. --verify
checks the hash chain of the writes and prints its end; keep that elsewhere, and
pass it as --hash later to show that the chain was not rewritten.`,
		Example: `  skein audit --reads --message m2@example.com
  skein audit --by support --after 24h
  skein audit --verify`,
		Args: noArguments,
		RunE: a.withCollection(func(ctx context.Context, _ []string) error {
			log := a.collection
			if ofKeys {
				log = a.handle().System()
			}
			if verify || kept != "" {
				head, err := audit.Verify(ctx, log, kept)
				if err != nil {
					return err
				}
				return a.print(head, func(p *printer) { p.linef("ok: %s, ending in %s", count(int(head.Seq), "write"), head.Hash) })
			}
			return a.listAudit(ctx, log, filter)
		}),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVar(&filter.NoWrites, "reads", false, "only reads")
	flags.BoolVar(&filter.NoReads, "writes", false, "only writes")
	flags.StringVar(&filter.ID, "message", "", "only those of the message with this `id` or Message-ID")
	flags.StringVar(&filter.By, "by", "", "only those of this `agent` or key id")
	flags.StringVar(&filter.Trace, "trace", "", "only those with this trace `id`")
	flags.StringVar(&filter.Run, "run", "", "only those of the run with this `id`")
	timeFlag(flags, &filter.After, "after", -1, "only from this `time` on: a date, or a length such as 24h")
	timeFlag(flags, &filter.Before, "before", -1, "only before this `time`")
	flags.IntVarP(&filter.Limit, "limit", "n", 50, "show the latest so many; 0 for all")
	flags.BoolVar(&ofKeys, "keys", false, "take the log of keys made and revoked instead")
	flags.BoolVar(&verify, "verify", false, "check the chain of writes")
	flags.StringVar(&kept, "hash", "", "check that the chain still holds this `hash`")
	cmd.MarkFlagsMutuallyExclusive("reads", "writes")
	return cmd
}

func (a *app) listAudit(ctx context.Context, log store.View, filter audit.Filter) error {
	if filter.ID != "" {
		id, err := lookup.IDOf(ctx, a.collection, filter.ID)
		if err != nil {
			return err
		}
		filter.ID = id.String()
	}
	entries, err := audit.Find(ctx, log, a.handle().System(), filter)
	if err != nil {
		return err
	}
	return a.print(map[string]any{"entries": entries}, func(p *printer) {
		var rows [][]string
		for _, e := range entries {
			rows = append(rows, []string{moment(e.Time, ""), e.By, strings.TrimSpace(e.Action + " " + e.Source), touched(e), e.Run, e.Trace})
		}
		p.table([]string{"TIME", "BY", "ACTION", "WHAT", "RUN", "TRACE"}, rows)
	})
}

// touched sums up what an entry names.
func touched(e audit.Entry) string {
	var parts []string
	if len(e.IDs) == 1 {
		parts = append(parts, e.IDs[0])
	} else if len(e.IDs) > 1 {
		parts = append(parts, count(len(e.IDs), "id"))
	}
	if len(e.Removed) > 0 {
		parts = append(parts, fmt.Sprintf("%d removed", len(e.Removed)))
	}
	if e.Rejects > 0 {
		parts = append(parts, count(e.Rejects, "reject"))
	}
	return strings.Join(parts, ", ")
}
