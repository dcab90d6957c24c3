package service

import (
	"cmp"
	"context"

	"github.com/skein/skein/graph"
	"github.com/skein/skein/internal/ops/transfer"
	"github.com/skein/skein/internal/store"
)

// A TransferRequest names the other store of a backup, a restore or a migration.
type TransferRequest struct {
	Location string
	// Collection is the only one to copy. Empty means all, and not the operator's own.
	Collection string
	// Progress is told how many messages have been compared.
	Progress Progress
}

// A TransferReport says what a backup, a restore or a migration has changed in its target.
type TransferReport struct{ transfer.Report }

// Backup copies the store into a new file, or with replace, over an existing one.
func (o *Operator) Backup(ctx context.Context, r TransferRequest, replace bool) (TransferReport, error) {
	t := &transfer.Transfer{From: o.handle(), Collection: r.Collection, Progress: r.Progress}
	report, err := t.Backup(ctx, r.Location, replace)
	return TransferReport{report}, err
}

// Restore adds to the store what only a backup has. A dry run only predicts the report.
func (o *Operator) Restore(ctx context.Context, r TransferRequest, dryRun bool) (TransferReport, error) {
	backup, err := transfer.OpenBackup(ctx, r.Location)
	if err != nil {
		return TransferReport{}, err
	}
	t := &transfer.Transfer{From: (*store.Handle)(backup), To: o.handle(), Collection: r.Collection, Progress: r.Progress}
	run := t.Restore
	if dryRun {
		run = t.DryRunRestore
	}
	report, err := run(ctx)
	return TransferReport{report}, cmp.Or(err, backup.Close())
}

// Migrate copies the store to another, which it makes if need be.
func (o *Operator) Migrate(ctx context.Context, r TransferRequest) (TransferReport, error) {
	target, err := graph.Open(ctx, r.Location)
	if err != nil {
		return TransferReport{}, err
	}
	t := &transfer.Transfer{From: o.handle(), To: (*store.Handle)(target), Collection: r.Collection, Progress: r.Progress}
	report, err := t.Copy(ctx)
	return TransferReport{report}, cmp.Or(err, target.Close())
}
