package edits

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// SourceUpdate is what a source says in one batch.
type SourceUpdate struct {
	Copies                      []Copy
	Changed, Removed, Withdrawn []model.Sighting
	Listings                    []Listing
	// Families are others that the batch bears on.
	Families []model.ID
}

// A Listing names everything that a source's place holds, since Started if that is set.
type Listing struct {
	Source, Place string
	ProviderIDs   []string
	Started       time.Time
}

// keys returns the prefix of the listing's place, and the keys that it lists.
func (l Listing) keys() (prefix string, listed map[string]bool) {
	prefix = placeKey(l.Source, l.Place)
	listed = make(map[string]bool, len(l.ProviderIDs))
	for _, id := range l.ProviderIDs {
		listed[prefix+model.Digest(id)] = true
	}
	return prefix, listed
}

// LoadFor adds the messages that the news names, or that its listings leave out.
func (s *Set) LoadFor(ctx context.Context, news *SourceUpdate) error {
	families := slices.Clone(news.Families)
	named := slices.Concat(news.Changed, news.Removed, news.Withdrawn)
	for _, c := range news.Copies {
		families = append(families, s.ns.Message(c.Kind, c.MessageID))
		named = append(named, c.Sightings...)
	}
	records, err := s.holderRecords(ctx, named, news.Listings)
	if err != nil {
		return err
	}
	for _, record := range records {
		var h holder
		if err := json.Unmarshal(record.Value, &h); err != nil {
			return fmt.Errorf("read sighting %s: %w", record.Key, err)
		}
		s.storedHolders[record.Key] = h
		families = append(families, cmp.Or(h.TwinOf, h.Message))
	}
	maps.Copy(s.holders, s.storedHolders)
	return s.Load(ctx, families)
}

func (s *Set) holderRecords(ctx context.Context, named []model.Sighting, listings []Listing) (records []model.Record, err error) {
	var keys []string
	for _, seen := range named {
		if seen.ProviderID != "" {
			keys = append(keys, SightingKey(seen))
		}
	}
	if len(keys) > 0 {
		if records, err = s.reader.Records(ctx, store.RecordQuery{Kind: model.SightingRecord, Keys: keys}); err != nil {
			return nil, err
		}
	}
	for _, listing := range listings {
		prefix, listed := listing.keys()
		all, err := s.reader.Records(ctx, store.RecordQuery{Kind: model.SightingRecord, Scan: true, Prefix: prefix})
		if err != nil {
			return nil, err
		}
		records = append(records, slices.DeleteFunc(all, func(r model.Record) bool { return listed[r.Key] })...)
	}
	return records, nil
}

// Revise applies the changes, removals, withdrawals and listings of the news. It returns
// the index of each change whose message the store does not have in full.
func (s *Set) Revise(news *SourceUpdate) (unknown []int) {
	for i, changed := range news.Changed {
		d, _ := s.sighted(SightingKey(changed))
		if d != nil {
			s.sight(d, changed)
		}
		if d == nil || d.Partial {
			unknown = append(unknown, i)
		}
	}
	for _, removed := range news.Removed {
		s.unsight(SightingKey(removed))
	}
	for _, withdrawn := range news.Withdrawn {
		s.withdraw(withdrawn)
	}
	for _, listing := range news.Listings {
		prefix, listed := listing.keys()
		for key := range s.holders {
			if !strings.HasPrefix(key, prefix) || listed[key] {
				continue
			}
			if _, seen := s.sighted(key); listing.Started.IsZero() || seen.Time.Before(listing.Started) {
				s.unsight(key)
			}
		}
	}
	return unknown
}

// RemoveSightings takes from a message the sightings that pass a test, and the claims that only
// they back. It returns how many those are.
func (s *Set) RemoveSightings(d *Staged, struck func(model.Sighting) bool) (n int) {
	backing := maps.Clone(d.Backing)
	d.Sightings = slices.DeleteFunc(slices.Clone(d.Sightings), func(seen model.Sighting) bool {
		if !struck(seen) {
			return false
		}
		key := SightingKey(seen)
		if _, read := s.holders[key]; !read && seen.ProviderID != "" {
			s.storedHolders[key] = holderOf(d)
		}
		delete(s.holders, key)
		delete(backing, key)
		n++
		return true
	})
	if n > 0 && len(backing) > 0 {
		d.Claims, d.Backing = model.Claims{}, backing
		for _, claims := range backing {
			d.Claims = d.Claims.With(claims)
		}
	}
	return n
}

// Drop removes a message with all that derives from it.
func (s *Set) Drop(d *Staged) {
	s.RemoveSightings(d, func(model.Sighting) bool { return true })
	d.withdrawn = true
}
