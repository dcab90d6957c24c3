package edits

import (
	"cmp"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/model"
)

// A sighting with a provider's id has a record that leads to its message, since
// a source reports flags and deletions by that id alone. The records of one
// place share a prefix, so that a listing can be compared with them.

func placeKey(source, place string) string { return model.Digest(source, place) + "/" }

// SightingKey is the key of a sighting's record.
func SightingKey(s model.Sighting) string {
	return placeKey(s.Source, s.Place) + model.Digest(s.ProviderID)
}

// A holder is such a record: the message, or else the time of a withdrawal.
type holder struct {
	Message model.ID `json:"message,omitzero"`
	// TwinOf is the message's family, unless it is the first of that.
	TwinOf    model.ID  `json:"twin_of,omitzero"`
	Withdrawn time.Time `json:"withdrawn,omitzero"`
}

func holderOf(d *Staged) holder { return holder{Message: d.ID, TwinOf: d.TwinOf} }

// sighted returns the message that has the sighting under key, or nil, and that sighting.
func (s *Set) sighted(key string) (*Staged, model.Sighting) {
	if d := s.byID[s.holders[key].Message]; d != nil {
		if i := slices.IndexFunc(d.Sightings, func(seen model.Sighting) bool { return SightingKey(seen) == key }); i >= 0 {
			return d, d.Sightings[i]
		}
	}
	return nil, model.Sighting{}
}

// outdated reports whether seen is known to be older than news of the given time.
func outdated(seen model.Sighting, news time.Time) bool {
	return !seen.AsOf.IsZero() && seen.AsOf.Before(news)
}

func (s *Set) withdrawnSince(seen model.Sighting) bool {
	return seen.ProviderID != "" && outdated(seen, s.holders[SightingKey(seen)].Withdrawn)
}

// sight adds a sighting to d, or brings its labels up to date.
func (s *Set) sight(d *Staged, seen model.Sighting) {
	if seen.ProviderID != "" {
		key := SightingKey(seen)
		if s.holders[key].Message != d.ID {
			s.unsight(key) // The provider may have given its id to another message.
		}
		s.holders[key] = holderOf(d)
	}
	i := d.sightingIndex(seen)
	d.Sightings = slices.Clone(d.Sightings)
	if i < 0 {
		d.Sightings = append(d.Sightings, seen)
		return
	}
	switch known := &d.Sightings[i]; {
	case seen.ProviderID == "" && seen.Version == "": // One mbox can hold several copies, each with labels of its own.
		known.Labels = model.Union(known.Labels, seen.Labels)
	case !outdated(seen, known.AsOf):
		known.Labels = seen.Labels
		known.AsOf = cmp.Or(seen.AsOf, known.AsOf)
		known.Version = cmp.Or(seen.Version, known.Version)
	}
}

// sightingIndex returns where the draft has a sighting of the same item as seen, or -1.
func (d *Staged) sightingIndex(seen model.Sighting) int {
	return slices.IndexFunc(d.Sightings, func(known model.Sighting) bool {
		return known.Source == seen.Source && known.Place == seen.Place && known.ProviderID == seen.ProviderID
	})
}

// unsight leaves the record of a withdrawal alone.
func (s *Set) unsight(key string) {
	if d, _ := s.sighted(key); d != nil {
		d.Sightings = slices.DeleteFunc(slices.Clone(d.Sightings), func(seen model.Sighting) bool { return SightingKey(seen) == key })
		delete(s.holders, key)
	}
}

func (s *Set) withdraw(seen model.Sighting) {
	key := SightingKey(seen)
	d, known := s.sighted(key)
	if outdated(seen, known.AsOf) || s.withdrawnSince(seen) {
		return
	}
	s.unsight(key)
	if d != nil {
		d.withdrawn = true
	}
	if !seen.AsOf.IsZero() {
		s.holders[key] = holder{Withdrawn: seen.AsOf}
	}
}

// sightingRecords returns the records that have changed.
func (s *Set) sightingRecords() (records []model.Record) {
	for key, h := range s.holders {
		if s.storedHolders[key] != h {
			records = append(records, model.JSONRecord(model.SightingRecord, key, h))
		}
	}
	for key := range s.storedHolders {
		if _, kept := s.holders[key]; !kept {
			records = append(records, model.Record{Kind: model.SightingRecord, Key: key})
		}
	}
	return records
}
