// Package export writes and reads the JSON Lines of `skein export`.
package export

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/heldstore"
	"github.com/skein/skein/internal/domain/messagejson"
	"github.com/skein/skein/internal/store"
)

// exportFormat rises when an older release could no longer restore an export.
const exportFormat = 1

type exportLine struct {
	messagejson.Message
	Restore restore `json:"restore"`
}

// restore is what an import needs beyond the visible fields. None of it depends
// on the collection, so an export can go into any.
type restore struct {
	Format int `json:"format"`
	model.Provenance
}

// Write writes a collection as JSON Lines, oldest message first and held ones last, and calls
// progress with the number written so far.
func Write(ctx context.Context, c store.Collection, w io.Writer, progress func(done int)) error {
	lines := json.NewEncoder(w)
	lines.SetEscapeHTML(false)
	if err := exportOthers(ctx, c, lines); err != nil {
		return err
	}
	done := 0
	for page, err := range store.Pages(ctx, c, store.Page{Limit: 250, Bodies: true, Attached: true}) {
		if err != nil {
			return err
		}
		for _, m := range page {
			if err := lines.Encode(exportLine{messagejson.MessageOf(m), restore{exportFormat, m.Provenance}}); err != nil {
				return err
			}
		}
		done += len(page)
		progress(done)
	}
	for m, err := range heldstore.All(ctx, c) {
		if err == nil {
			err = lines.Encode(exportLine{messagejson.MessageOf(m), restore{exportFormat, m.Provenance}})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Restore gives m the text, sightings and provenance of the export line that it
// was read from, exactly as they were stored.
func Restore(m *model.Message, line []byte) error {
	var in struct {
		MessageID   string                   `json:"message_id"`
		Text        string                   `json:"text"`
		OwnText     string                   `json:"own_text"`
		From        model.Address            `json:"from"`
		Attachments []messagejson.Attachment `json:"attachments"`
		Sightings   []model.Sighting         `json:"sightings"`
		Notes       []string                 `json:"notes"`
		Restore     restore                  `json:"restore"`
	}
	if err := decodeLine(line, &in, &in.Restore.Format); err != nil {
		return err
	}
	m.MessageID = in.MessageID
	m.Body = model.Body{Text: in.Text, OwnText: in.OwnText}
	m.From.Email, m.Attachments, m.Sightings, m.Provenance = in.From.Email, nil, in.Sightings, in.Restore.Provenance
	m.Notes = in.Notes
	for _, a := range in.Attachments {
		a.Digest = m.Attach(a.Text)
		m.Attachments = append(m.Attachments, a.Attachment)
	}
	return nil
}

// decodeLine decodes an export's line into v, and checks the format, which lies in v.
func decodeLine(line []byte, v any, format *int) error {
	switch err := json.Unmarshal(line, v); {
	case err != nil:
		return fmt.Errorf("the export line is damaged (%w); export again, or remove its \"restore\" key", err)
	case *format < 1:
		return errors.New(`the line has a "restore" key, but is not from skein export; remove the key`)
	case *format > exportFormat:
		return fmt.Errorf("the export has format %d, and this skein reads up to format %d; upgrade skein", *format, exportFormat)
	}
	return nil
}
