package edits

import (
	"context"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/parallel"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/domain/threading"
	"github.com/skein/skein/internal/text/index"
)

// A Counts counts the messages that a set changes.
type Counts struct {
	New, Updated int
	// Copied counts those of them that a copy was admitted for, and Held those that were not held before.
	Copied, Held int
}

// Plan adds to changes all that follows from the drafts. source is who answers for a
// message that has lost its last sighting, and live puts new chunks first on the backlog.
func (s *Set) Plan(ctx context.Context, source string, live bool, changes *model.Changeset) (Counts, error) {
	s.electStandIns()
	changed := slices.DeleteFunc(slices.Clone(s.all), func(d *Staged) bool { return !d.changed() })
	openings, err := threading.Plan(ctx, s.reader, s.ns, threadEdit(changed), changes)
	if err != nil {
		return Counts{}, err
	}
	changes.Records = slices.Concat(changes.Records, s.sightingRecords(), s.heldRecords(), unsightedRecords(source, changed))

	written := slices.DeleteFunc(slices.Clone(changed), func(d *Staged) bool { return !d.inGraph() })
	changes.Writes = make([]model.Write, len(written))
	parallel.Each(ctx, len(written), func(i int) {
		d := written[i]
		changes.Writes[i] = s.write(d, openings[d.Thread] == &d.Message, live)
	})
	return tally(changed), s.followWithMemories(ctx, changed, changes)
}

func threadEdit(changed []*Staged) (edit threading.Edit) {
	for _, d := range changed {
		switch {
		case !d.inGraph() && d.wasInGraph():
			edit.Removed = append(edit.Removed, d.stored)
		case !d.inGraph():
		case d.affectsThreads():
			edit.Relinked = append(edit.Relinked, &d.Message)
		default:
			edit.Rewritten = append(edit.Rewritten, &d.Message)
		}
	}
	return edit
}

func (s *Set) write(d *Staged, opening, live bool) model.Write {
	m := &d.Message
	w := model.Write{Message: m, New: !d.wasInGraph(), Facets: index.Facets(m)}
	if d.rewritten() {
		a := analysisOf(s.ns, m, live)
		w.Content = &model.Content{
			Terms: a.Terms, Profile: a.Profile, Files: a.Files, Chunks: index.Chunks(m, opening, live), People: m.Participants(s.ns),
		}
	}
	return w
}

// followWithMemories gives what rests on a message that message's fate.
func (s *Set) followWithMemories(ctx context.Context, changed []*Staged, changes *model.Changeset) error {
	held := map[model.ID]bool{}
	gone := []model.ID(nil)
	for _, d := range changed {
		if d.Dropped() {
			gone = append(gone, d.ID)
		} else if d.stored != nil && d.held() != d.wasHeld() {
			held[d.ID] = d.held()
		}
	}
	if len(held)+len(gone) == 0 {
		return nil
	}
	edit, err := memory.BeginEdit(ctx, s.reader)
	if err != nil {
		return err
	}
	edit.SetHeld(held)
	edit.Forget(gone)
	_, err = edit.Plan(ctx, s.reader, changes)
	return err
}

func tally(changed []*Staged) (t Counts) {
	for _, d := range changed {
		if d.stored == nil {
			t.New++
		} else {
			t.Updated++
		}
		if d.copied {
			t.Copied++
		}
		if d.held() && !d.wasHeld() {
			t.Held++
		}
	}
	return t
}

// unsightedRecords notes the messages that lose their last sighting, for the
// source's deletion policy, and clears the note of those that go or get one again.
func unsightedRecords(source string, changed []*Staged) (records []model.Record) {
	for _, d := range changed {
		record := model.Record{Kind: model.UnsightedRecord, Key: d.ID.String()}
		switch unsighted := len(d.Sightings) == 0 && !d.Dropped(); {
		case unsighted && source != "" && (d.stored == nil || len(d.stored.Sightings) > 0):
			record.Value = []byte(source)
		case unsighted || d.stored == nil || len(d.stored.Sightings) > 0:
			continue
		}
		records = append(records, record)
	}
	return records
}
