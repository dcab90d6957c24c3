package export

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/people"
	"github.com/skein/skein/internal/domain/tombstone"
	"github.com/skein/skein/internal/store"
)

// An otherLine is a line of an export that is no message. It holds one record, of
// a kind that means the same in any collection, and its type is that kind.
type otherLine struct {
	Type    model.RecordKind `json:"type"`
	Key     string           `json:"key"`
	Value   json.RawMessage  `json:"value"`
	Restore struct {
		Format int `json:"format"`
	} `json:"restore"`
}

func exportOthers(ctx context.Context, c store.Reader, lines *json.Encoder) error {
	for _, kind := range model.ExportAsStored.Kinds() {
		for record, err := range store.EachRecord(ctx, c, kind, "") {
			if err != nil {
				return err
			}
			line := otherLine{Type: kind, Key: record.Key, Value: record.Value}
			line.Restore.Format = exportFormat
			if err := lines.Encode(line); err != nil {
				return err
			}
		}
	}
	return nil
}

// Others are what an export holds besides messages.
type Others struct {
	Deletions []string
	Links     []people.Link
	// Tombstones are by the keys of their records.
	Tombstones        map[string]*tombstone.Tombstone
	Format1Tombstones []*tombstone.Format1
}

var recordKey = regexp.MustCompile(`^[!-~]{1,200}$`)

// RestoreOther adds a line of an export that is no message to o.
func RestoreOther(o *Others, raw []byte) error {
	var line otherLine
	if err := decodeLine(raw, &line, &line.Restore.Format); err != nil {
		return err
	}
	var (
		link    people.Link
		stone   tombstone.Tombstone
		format1 tombstone.Format1
	)
	switch {
	case !recordKey.MatchString(line.Key):
	case line.Type == model.DeletedRecord:
		o.Deletions = append(o.Deletions, line.Key)
		return nil
	case line.Type == model.LinkRecord && json.Unmarshal(line.Value, &link) == nil:
		o.Links = append(o.Links, link)
		return nil
	case line.Type == model.TombstoneRecord && json.Unmarshal(line.Value, &stone) == nil:
		if o.Tombstones == nil {
			o.Tombstones = map[string]*tombstone.Tombstone{}
		}
		o.Tombstones[line.Key] = &stone
		return nil
	case line.Type == model.Format1TombstoneRecord && json.Unmarshal(line.Value, &format1) == nil && format1.Valid():
		o.Format1Tombstones = append(o.Format1Tombstones, &format1)
		return nil
	}
	return fmt.Errorf("the export line of type %q is damaged or unknown; export again, or upgrade skein", line.Type)
}
