package sink

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/store"
)

// A sighting with a provider's id has a record that leads to its message, since
// a source reports flags and deletions by that id alone. The records of one
// place share a prefix, so that a listing can be compared with them.

func placeKey(source, place string) string { return model.Digest(source, place) + "/" }

func sightingKey(s model.Sighting) string {
	return placeKey(s.Source, s.Place) + model.Digest(s.ProviderID)
}

// loadHolders reads the records of the sightings that the batch names, or that its
// listings leave out, and returns their messages' ids.
func (c *commit) loadHolders(ctx context.Context, r store.Reader, d *drafts) ([]model.ID, error) {
	var keys []string
	for _, m := range c.copies {
		for _, s := range m.Sightings {
			if s.ProviderID != "" {
				keys = append(keys, sightingKey(s))
			}
		}
	}
	for _, s := range slices.Concat(c.Changed, c.Removed) {
		keys = append(keys, sightingKey(sighting(c.source, s)))
	}
	var records []model.Record
	if len(keys) > 0 {
		var err error
		if records, err = r.Records(ctx, store.RecordQuery{Kind: model.SightingRecord, Keys: keys}); err != nil {
			return nil, err
		}
	}
	for _, listing := range c.Listings {
		prefix, listed := c.listed(listing)
		all, err := r.Records(ctx, store.RecordQuery{Kind: model.SightingRecord, Scan: true, Prefix: prefix})
		if err != nil {
			return nil, err
		}
		records = append(records, slices.DeleteFunc(all, func(r model.Record) bool { return listed[r.Key] })...)
	}

	d.storedHolders = make(map[string]model.ID, len(records))
	for _, record := range records {
		id, err := uuid.ParseBytes(record.Value)
		if err != nil {
			return nil, fmt.Errorf("read sighting %s: %w", record.Key, err)
		}
		d.storedHolders[record.Key] = id
	}
	d.holders = maps.Clone(d.storedHolders)
	return slices.Collect(maps.Values(d.holders)), nil
}

// listed returns the prefix of a listing's place, and the keys that it lists.
func (c *commit) listed(listing connectors.Listing) (prefix string, keys map[string]bool) {
	prefix, keys = placeKey(c.source, clean(listing.Place)), make(map[string]bool, len(listing.ProviderIDs))
	for _, id := range listing.ProviderIDs {
		keys[prefix+model.Digest(clean(id))] = true
	}
	return prefix, keys
}

// reviseSightings applies the batch's changes, removals and listings.
func (c *commit) reviseSightings(d *drafts) {
	for _, changed := range c.Changed {
		s := sighting(c.source, changed)
		if m := d.byID[d.holders[sightingKey(s)]]; m != nil {
			d.sight(m, s)
		}
	}
	for _, removed := range c.Removed {
		d.unsight(sightingKey(sighting(c.source, removed)))
	}
	for _, listing := range c.Listings {
		prefix, listed := c.listed(listing)
		for key := range d.holders {
			if strings.HasPrefix(key, prefix) && !listed[key] {
				d.unsight(key)
			}
		}
	}
}

// sight adds a sighting to m, or brings its labels up to date.
func (d *drafts) sight(m *draft, s model.Sighting) {
	if s.ProviderID != "" {
		key := sightingKey(s)
		if d.holders[key] != m.ID {
			d.unsight(key) // The provider may have given its id to another message.
		}
		d.holders[key] = m.ID
	}
	i := slices.IndexFunc(m.Sightings, func(known model.Sighting) bool {
		return known.Source == s.Source && known.Place == s.Place && known.ProviderID == s.ProviderID
	})
	m.Sightings = slices.Clone(m.Sightings)
	switch {
	case i < 0:
		m.Sightings = append(m.Sightings, s)
	case s.ProviderID != "":
		m.Sightings[i].Labels = s.Labels
	default: // One file can hold several copies, each with labels of its own.
		m.Sightings[i].Labels = union(m.Sightings[i].Labels, s.Labels)
	}
}

func (d *drafts) unsight(key string) {
	if m := d.byID[d.holders[key]]; m != nil {
		m.Sightings = slices.DeleteFunc(slices.Clone(m.Sightings), func(s model.Sighting) bool { return sightingKey(s) == key })
	}
	delete(d.holders, key)
}

// sightingRecords returns the records that have changed.
func (d *drafts) sightingRecords() (records []model.Record) {
	for key, id := range d.holders {
		if d.storedHolders[key] != id {
			records = append(records, model.Record{Kind: model.SightingRecord, Key: key, Value: []byte(id.String())})
		}
	}
	for key := range d.storedHolders {
		if _, kept := d.holders[key]; !kept {
			records = append(records, model.Record{Kind: model.SightingRecord, Key: key})
		}
	}
	return records
}
