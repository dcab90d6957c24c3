package service

import (
	"context"
	"io"

	"github.com/skein/skein/internal/domain/export"
	"github.com/skein/skein/internal/govern/forget"
	"github.com/skein/skein/internal/ops/check"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
)

// Progress is told how much of a long task is done.
type Progress func(done, total int)

// MessageCount returns how many messages the collection has.
func (o *Operator) MessageCount(ctx context.Context) (int, error) {
	state, err := o.collection.State(ctx)
	if err != nil {
		return 0, err
	}
	return state.Messages, nil
}

// perMessage adapts progress to a task that goes through the collection's messages.
func (o *Operator) perMessage(ctx context.Context, progress Progress) (func(done int), error) {
	total, err := o.MessageCount(ctx)
	if err != nil {
		return nil, err
	}
	progress(0, total)
	return func(done int) { progress(done, total) }, nil
}

// A CheckResult lists the invariants that a collection breaks.
type CheckResult struct {
	Faults []string `json:"faults"`
	OK     bool     `json:"ok"`
}

// Check verifies the collection's graph, and changes nothing.
func (o *Operator) Check(ctx context.Context, progress Progress) (CheckResult, error) {
	onMessage, err := o.perMessage(ctx, progress)
	if err != nil {
		return CheckResult{}, err
	}
	faults, err := check.Collection(ctx, o.collection, onMessage)
	if err != nil {
		return CheckResult{}, err
	}
	return CheckResult{Faults: append([]string{}, faults...), OK: len(faults) == 0}, nil
}

// Export writes the collection as JSON Lines.
func (o *Operator) Export(ctx context.Context, w io.Writer, progress Progress) error {
	onMessage, err := o.perMessage(ctx, progress)
	if err != nil {
		return err
	}
	return export.Write(ctx, o.collection, w, onMessage)
}

// ClearRejects empties the collection's list of rejects.
func (o *Operator) ClearRejects(ctx context.Context) error {
	return forget.ClearRejects(ctx, o.collection)
}

// An AuditQuery selects entries of an audit log. Its ID may also be a Message-ID.
type AuditQuery struct {
	audit.Filter
	// OfKeys chooses the log of keys made and revoked, instead of the collection's.
	OfKeys bool
}

// AuditEntries are those of a log that pass a filter, oldest first.
type AuditEntries struct {
	Entries []audit.Entry `json:"entries"`
}

// Audit lists who wrote what, and who was shown what.
func (o *Operator) Audit(ctx context.Context, q AuditQuery) (AuditEntries, error) {
	if q.ID != "" {
		id, err := lookup.IDOf(ctx, o.collection, q.ID)
		if err != nil {
			return AuditEntries{}, err
		}
		q.ID = id.String()
	}
	entries, err := audit.Find(ctx, o.auditLog(q.OfKeys), o.handle().System(), q.Filter)
	return AuditEntries{Entries: entries}, err
}

// VerifyAudit checks the hash chain of a log's writes, and returns its end. If hash is not
// empty, the chain must still contain it.
func (o *Operator) VerifyAudit(ctx context.Context, ofKeys bool, hash string) (audit.Head, error) {
	return audit.Verify(ctx, o.auditLog(ofKeys), hash)
}

func (o *Operator) auditLog(ofKeys bool) store.Collection {
	if ofKeys {
		return o.handle().System()
	}
	return o.collection
}
