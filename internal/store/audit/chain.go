// Package audit records who wrote to a collection and who was shown what. It holds
// ids and names, never the text of a message or a query.
package audit

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// Local is the actor of whatever reaches the store without a key.
const Local = "local"

// headKey names the record of the chain's end. It sorts after every entry.
const headKey = "head"

// An Actor is who did something.
type Actor struct {
	// By is "AGENT/KEY-ID", or [Local].
	By string `json:"by"`
	// Trace is the caller's own id for its request.
	Trace string `json:"trace,omitempty"`
}

// An Entry is one write or one read.
type Entry struct {
	// Seq numbers a collection's writes from 1. A read has none.
	Seq  int64     `json:"seq,omitempty"`
	Time time.Time `json:"time"`
	Actor
	Action string `json:"action"`
	Source string `json:"source,omitempty"`
	Run    string `json:"run,omitempty"`
	// IDs are of the messages, memories, people or keys that were written or shown.
	IDs     []string `json:"ids,omitempty"`
	Removed []string `json:"removed,omitempty"`
	Rejects int      `json:"rejects,omitempty"`
	// Tombstones counts those that were written. Their keys would let a reader test an address.
	Tombstones int `json:"tombstones,omitempty"`
	// Previous is the SHA-256 of the write before, as stored.
	Previous string `json:"previous,omitempty"`
}

// A Head is the end of a chain. Whoever keeps a copy elsewhere can tell if the
// chain up to it has been rewritten.
type Head struct {
	Seq  int64  `json:"seq"`
	Hash string `json:"hash"`
}

func entryKey(seq int64) string { return fmt.Sprintf("%016d", seq) }

func hashOf(r model.Record) string {
	sum := sha256.Sum256(r.Value)
	return hex.EncodeToString(sum[:])
}

// ReadHead returns the end of a collection's chain, which is zero before its first entry.
func ReadHead(ctx context.Context, r store.Reader) (Head, error) {
	return store.Get[Head](ctx, r, model.AuditRecord, headKey)
}

// Append adds an entry for changes to changes itself, so that both are committed
// or neither. It fills in the messages and memories, and adds nothing if nothing of note happens.
func Append(ctx context.Context, r store.Reader, changes *model.Changeset, e Entry) error {
	for _, w := range changes.Writes {
		e.IDs = append(e.IDs, w.ID.String())
	}
	for _, id := range changes.DropMessages {
		e.Removed = append(e.Removed, id.String())
	}
	for _, record := range changes.Records {
		e.note(record)
	}
	if len(e.IDs)+len(e.Removed)+e.Rejects+e.Tombstones == 0 {
		return nil
	}
	head, err := ReadHead(ctx, r)
	if err != nil {
		return fmt.Errorf("read the audit log: %w", err)
	}
	e.Time = model.Now()
	record := head.extend(e)
	changes.Records = append(changes.Records, record, head.record())
	return nil
}

// note adds a record that is being written to the entry, as the record's kind demands.
func (e *Entry) note(record model.Record) {
	switch record.Kind.Rules().Audit {
	case model.AuditAsReject:
		e.Rejects++
	case model.AuditAsTombstone:
		e.Tombstones++
	case model.AuditByKey:
		if record.Value != nil {
			e.IDs = append(e.IDs, record.Key)
		} else if !slices.Contains(e.IDs, record.Key) { // A released message leaves its record, and is not removed.
			e.Removed = append(e.Removed, record.Key)
		}
	}
}

// extend makes e the chain's end, and returns its record.
func (h *Head) extend(e Entry) model.Record {
	e.Seq = h.Seq + 1
	e.Previous = h.Hash
	record := model.JSONRecord(model.AuditRecord, entryKey(e.Seq), e)
	*h = Head{e.Seq, hashOf(record)}
	return record
}

func (h *Head) record() model.Record { return model.JSONRecord(model.AuditRecord, headKey, h) }

// Verify follows the chain from its start, and returns its head. If kept is not
// empty, some entry must have that hash.
func Verify(ctx context.Context, r store.Reader, kept string) (Head, error) {
	before, err := ReadHead(ctx, r)
	if err != nil {
		return Head{}, err
	}
	var reached Head
	found := kept == ""
	passedHead := before == Head{}
	for record, err := range store.EachRecord(ctx, r, model.AuditRecord, "") {
		if err != nil {
			return Head{}, err
		}
		if record.Key == headKey {
			continue
		}
		var e Entry
		if json.Unmarshal(record.Value, &e) != nil || e.Seq != reached.Seq+1 || e.Previous != reached.Hash {
			return Head{}, fmt.Errorf("the audit log is broken: entry %d or %d was changed or removed", reached.Seq, reached.Seq+1)
		}
		reached = Head{e.Seq, hashOf(record)}
		found = found || reached.Hash == kept
		passedHead = passedHead || reached == before
	}
	// The chain may have grown meanwhile, but never beyond its head.
	switch after, err := ReadHead(ctx, r); {
	case err != nil:
		return Head{}, err
	case !passedHead || reached.Seq > after.Seq:
		return Head{}, fmt.Errorf("the audit log is broken: it was changed, cut off or extended at entry %d", reached.Seq)
	case !found:
		return Head{}, fmt.Errorf("the audit log has no entry with the hash %s: it was rewritten, or the hash is another log's", kept)
	}
	return reached, nil
}
