package sink

import (
	"context"
	"errors"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

func readCursor(ctx context.Context, r store.Reader, key string) (string, error) {
	records, err := r.Records(ctx, store.RecordQuery{Kind: model.CursorRecord, Keys: []string{key}})
	if err != nil || len(records) == 0 {
		return "", err
	}
	return string(records[0].Value), nil
}

// planCursor moves the stream's cursor, provided that nobody else has.
func (c *commit) planCursor(ctx context.Context, r store.Reader, changes *model.Changeset) error {
	if c.Stream.Name == "" {
		return nil
	}
	if !utf8.ValidString(c.cursorAfter) {
		return connectors.Permanent(errors.New("the cursor is not UTF-8; its connector must encode it as text"))
	}
	stored, err := readCursor(ctx, r, c.streamKey)
	switch {
	case err != nil:
		return err
	case stored != c.cursorBefore:
		return ErrCursorMoved
	case stored == c.cursorAfter:
		return nil
	}
	record := model.Record{Kind: model.CursorRecord, Key: c.streamKey}
	if c.cursorAfter != "" {
		record.Value = []byte(c.cursorAfter)
	}
	changes.Records = append(changes.Records, record)
	return nil
}

// planRejects stores the batch's rejects that are not stored yet. If the connector reads its
// stream again from the start, the stream's other rejects are deleted.
func (c *commit) planRejects(ctx context.Context, r store.Reader, changes *model.Changeset) error {
	if len(c.rejects) == 0 && !c.Restart {
		return nil
	}
	prefix := c.streamKey + "/"
	fresh := map[string]model.Reject{}
	for _, reject := range c.rejects {
		fresh[prefix+model.Digest(reject.Place, reject.Cause)] = reject
	}
	// Whatever comes through a pipe is a new stream, not a correction of the last.
	restart := c.Restart && c.Stream.Name != ""
	keys := slices.Collect(maps.Keys(fresh))
	stored, err := r.Records(ctx, store.RecordQuery{Kind: model.RejectRecord, Keys: keys, Scan: restart, Prefix: prefix})
	if err != nil {
		return err
	}
	for _, record := range stored {
		if _, again := fresh[record.Key]; again {
			delete(fresh, record.Key)
		} else {
			changes.Records = append(changes.Records, model.Record{Kind: model.RejectRecord, Key: record.Key})
		}
	}
	for key, reject := range fresh {
		changes.Records = append(changes.Records, model.JSONRecord(model.RejectRecord, key, reject))
	}
	return nil
}
