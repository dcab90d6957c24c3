package audit

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// Verify follows the chain from its start, and returns its head. If kept is not empty, some
// entry must have that hash. It checks the index too, since a false one could hide entries from [Find].
func Verify(ctx context.Context, r store.Reader, kept string) (Head, error) {
	before, err := ReadHead(ctx, r)
	if err != nil {
		return Head{}, err
	}
	var (
		reached Head
		block   summary
	)
	foundKept := kept == ""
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
			return Head{}, fmt.Errorf("%w: entry %d or %d was changed or removed", errBroken, reached.Seq, reached.Seq+1)
		}
		reached = Head{e.Seq, hashOf(record)}
		foundKept = foundKept || reached.Hash == kept
		passedHead = passedHead || reached == before

		block.add(e)
		if e.Seq%blockEntries == 0 {
			if err := verifySummary(ctx, r, block, e.Seq); err != nil {
				return Head{}, err
			}
			block = block.next()
		}
	}

	// The chain may have grown meanwhile, but never beyond its head.
	after, err := ReadHead(ctx, r)
	switch {
	case err != nil:
		return Head{}, err
	case !passedHead || reached.Seq > after.Seq:
		return Head{}, fmt.Errorf("%w: it was changed, cut off or extended at entry %d", errBroken, reached.Seq)
	case !foundKept:
		return Head{}, fmt.Errorf("the audit log has no entry with the hash %s: it was rewritten, or the hash is another log's", kept)
	}
	return reached, nil
}

// verifySummary compares the summary of the block that ends at an entry with the stored one, if there is one.
func verifySummary(ctx context.Context, r store.Reader, block summary, end int64) error {
	want := block.record(end)
	stored, err := r.Records(ctx, store.RecordQuery{Kind: want.Kind, Keys: []string{want.Key}})
	if err != nil {
		return err
	}
	if len(stored) > 0 && !bytes.Equal(stored[0].Value, want.Value) {
		return fmt.Errorf("%w: entries %d to %d, or their index, were changed", errBroken, end-blockEntries+1, end)
	}
	return nil
}
