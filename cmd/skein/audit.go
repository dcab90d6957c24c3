package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skein/skein/internal/service"
)

func (a *app) auditCommand() *cobra.Command {
	var (
		q      service.AuditQuery
		verify bool
		hash   string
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
			if verify || hash != "" {
				return a.verifyAudit(ctx, q.OfKeys, hash)
			}
			log, err := a.operator.Audit(ctx, q)
			if err != nil {
				return err
			}
			return a.print(log, func(p *printer) { p.auditEntries(log) })
		}),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVar(&q.NoWrites, "reads", false, "only reads")
	flags.BoolVar(&q.NoReads, "writes", false, "only writes")
	flags.StringVar(&q.ID, "message", "", "only those of the message with this `id` or Message-ID")
	flags.StringVar(&q.By, "by", "", "only those of this `agent` or key id")
	flags.StringVar(&q.Trace, "trace", "", "only those with this trace `id`")
	flags.StringVar(&q.Run, "run", "", "only those of the run with this `id`")
	timeFlag(flags, &q.After, "after", pastTime, "only from this `time` on: a date, or a length such as 24h")
	timeFlag(flags, &q.Before, "before", pastTime, "only before this `time`")
	flags.IntVarP(&q.Limit, "limit", "n", 50, "show the latest so many; 0 for all")
	flags.BoolVar(&q.OfKeys, "keys", false, "take the log of keys and of provisioned collections instead")
	flags.BoolVar(&verify, "verify", false, "check the chain of writes")
	flags.StringVar(&hash, "hash", "", "check that the chain still holds this `hash`")
	cmd.MarkFlagsMutuallyExclusive("reads", "writes")
	return cmd
}

func (a *app) verifyAudit(ctx context.Context, ofKeys bool, hash string) error {
	head, err := a.operator.VerifyAudit(ctx, ofKeys, hash)
	if err != nil {
		return err
	}
	return a.print(head, func(p *printer) { p.linef("ok: %s, ending in %s", count(int(head.Seq), "write"), head.Hash) })
}

func (p *printer) auditEntries(log service.AuditEntries) {
	var rows [][]string
	for _, e := range log.Entries {
		action := strings.TrimSpace(e.Action + " " + e.Source)
		rows = append(rows, []string{moment(e.Time, ""), e.By, action, touched(e.IDs, len(e.Removed), e.Rejects), e.Run, e.Trace})
	}
	p.table([]string{"TIME", "BY", "ACTION", "WHAT", "RUN", "TRACE"}, rows)
}

// touched sums up what an audit entry is about.
func touched(ids []string, removed, rejects int) string {
	var parts []string
	if len(ids) == 1 {
		parts = append(parts, ids[0])
	} else if len(ids) > 1 {
		parts = append(parts, count(len(ids), "id"))
	}
	if removed > 0 {
		parts = append(parts, fmt.Sprintf("%d removed", removed))
	}
	if rejects > 0 {
		parts = append(parts, count(rejects, "reject"))
	}
	return strings.Join(parts, ", ")
}
