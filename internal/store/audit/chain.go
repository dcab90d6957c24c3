package audit

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"strconv"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

const (
	// headKey names the record of the chain's end. It sorts after every entry.
	headKey = "head"
	// pageEntries is small, since an entry of an import names hundreds of messages.
	pageEntries = 100
)

var errBroken = errors.New("the audit log is broken")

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

// Append adds an entry for changes to changes itself, so that both are committed or neither.
// It fills in the messages and memories, and adds nothing if the entry would name or count nothing.
func Append(ctx context.Context, r store.Reader, changes *model.Changeset, e Entry) error {
	e.describe(changes)
	if e.isEmpty() {
		return nil
	}
	head, err := ReadHead(ctx, r)
	if err != nil {
		return fmt.Errorf("read the audit log: %w", err)
	}
	if head.Seq > 0 && head.Seq%blockEntries == 0 {
		summaries, err := nextSummaries(ctx, r, head.Seq)
		if err != nil {
			return fmt.Errorf("index the audit log: %w", err)
		}
		changes.Records = append(changes.Records, summaries...)
	}
	e.Time = model.Now()
	record := head.extend(e)
	changes.Records = append(changes.Records, record, head.record())
	return nil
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

// A storedEntry comes with its record, whose bytes the chain vouches for.
type storedEntry struct {
	Entry
	record model.Record
	// number is what the record's key says. In a chain that verifies, it equals Seq.
	number int64
}

// readPage returns the first entries, at most pageEntries, after one number and up to another.
func readPage(ctx context.Context, r store.Reader, after, upTo int64) ([]storedEntry, error) {
	if after >= upTo {
		return nil, nil
	}
	limit := int(min(pageEntries, upTo-after))
	records, err := r.Records(ctx, store.RecordQuery{Kind: model.AuditRecord, Scan: true, After: entryKey(after), Limit: limit})
	if err != nil {
		return nil, err
	}
	var page []storedEntry
	for _, record := range records {
		if record.Key > entryKey(upTo) {
			break
		}
		number, err := strconv.ParseInt(record.Key, 10, 64)
		s := storedEntry{record: record, number: number}
		if err != nil || entryKey(number) != record.Key || json.Unmarshal(record.Value, &s.Entry) != nil {
			return nil, fmt.Errorf("%w: entry %s is damaged", errBroken, record.Key)
		}
		page = append(page, s)
	}
	return page, nil
}

// pages yields the entries after one number and up to another. It stops at the first error.
func pages(ctx context.Context, r store.Reader, after, upTo int64) iter.Seq2[[]storedEntry, error] {
	return func(yield func([]storedEntry, error) bool) {
		for {
			page, err := readPage(ctx, r, after, upTo)
			if err != nil {
				yield(nil, err)
				return
			}
			if len(page) == 0 {
				return
			}
			after = page[len(page)-1].number
			if !yield(page, nil) {
				return
			}
		}
	}
}

// Between yields the writes after one number and up to another. It stops at the first error.
func Between(ctx context.Context, r store.Reader, after, upTo int64) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		for page, err := range pages(ctx, r, after, upTo) {
			if err != nil {
				yield(Entry{}, err)
				return
			}
			for _, s := range page {
				if !yield(s.Entry, nil) {
					return
				}
			}
		}
	}
}
