package sink

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/edits"
	"github.com/skein/skein/internal/domain/heldstore"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/index"
)

// fileGone is the hold for a document whose file has gone. Removing it could lose its last copy.
var fileGone = &model.Hold{Level: model.Quarantine, Reasons: []string{"its file has been renamed, moved or deleted"}}

// These many documents are listed at a time, and changed in one transaction.
const (
	surveyPage  = 1000
	surveyBatch = 50
)

// applySurvey holds the documents whose files are gone, and lets in those whose files are back.
// It is safe to repeat, so it need not share a transaction with the survey's cursor.
func (r *run) applySurvey(ctx context.Context, c store.Collection, survey *connectors.Survey) error {
	holds, err := r.holdsAfter(ctx, c, survey)
	if err != nil {
		return err
	}
	ids := slices.SortedFunc(maps.Keys(holds), model.CompareIDs)
	for batch := range slices.Chunk(ids, surveyBatch) {
		var tally edits.Counts
		err := r.update(ctx, c, func(ctx context.Context, reader store.Reader, changes *model.Changeset) (err error) {
			set := edits.New(reader, model.NamespaceOf(c.Name()), true)
			if err := set.Load(ctx, batch); err != nil {
				return err
			}
			for _, id := range batch {
				if d := set.Get(id); d != nil && (d.Hold == nil || isFileGone(d.Hold)) {
					d.Hold = holds[id]
				}
			}
			tally, err = set.Plan(ctx, r.Name, false, changes)
			return err
		})
		if err != nil {
			return err
		}
		r.count(Summary{Updated: tally.Updated, Held: tally.Held})
	}
	return nil
}

// holdsAfter returns the new hold, or nil, of each document that the survey changes.
func (r *run) holdsAfter(ctx context.Context, c store.Collection, survey *connectors.Survey) (map[model.ID]*model.Hold, error) {
	holds := map[model.ID]*model.Hold{}
	documents := store.Filter{With: []string{index.Facet("kind", model.Document)}}
	for page, err := range store.Pages(ctx, c, store.Page{Filter: documents, Limit: surveyPage}) {
		if err != nil {
			return nil, err
		}
		for _, m := range page {
			if m.Released || !r.isFileBelow(survey.Root, m) {
				continue
			}
			if has, known := survey.Has(m.MessageID); known && !has {
				holds[m.ID] = fileGone
			}
		}
	}
	for m, err := range heldstore.All(ctx, c) {
		if err != nil {
			return nil, err
		}
		if !isFileGone(m.Hold) || !strings.HasPrefix(m.MessageID, survey.Root) {
			continue
		}
		if has, known := survey.Has(m.MessageID); known && has {
			holds[m.ID] = nil
		}
	}
	return holds, nil
}

// isFileBelow reports whether only this source has seen a document, and as a file below root.
// A line of JSON may have a path for its id too.
func (r *run) isFileBelow(root string, m *model.Message) bool {
	return strings.HasPrefix(m.MessageID, root) && !slices.ContainsFunc(m.Sightings, func(s model.Sighting) bool {
		return s.Source != r.Name || !strings.HasPrefix(m.MessageID, s.Place)
	})
}

// isFileGone reports whether a hold has no other reason.
func isFileGone(h *model.Hold) bool { return slices.Equal(h.Reasons, fileGone.Reasons) }
