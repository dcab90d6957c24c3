package sink

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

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

// A holder is such a record: the message, or else the time of a withdrawal.
type holder struct {
	Message   model.ID  `json:"message,omitzero"`
	Withdrawn time.Time `json:"withdrawn,omitzero"`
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
	for _, s := range slices.Concat(c.Changed, c.Removed, c.Withdrawn) {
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

	var ids []model.ID
	d.storedHolders = make(map[string]holder, len(records))
	for _, record := range records {
		var h holder
		if err := json.Unmarshal(record.Value, &h); err != nil {
			return nil, fmt.Errorf("read sighting %s: %w", record.Key, err)
		}
		d.storedHolders[record.Key], ids = h, append(ids, h.Message)
	}
	d.holders = maps.Clone(d.storedHolders)
	return ids, nil
}

// listed returns the prefix of a listing's place, and the keys that it lists.
func (c *commit) listed(listing connectors.Listing) (prefix string, keys map[string]bool) {
	prefix, keys = placeKey(c.source, clean(listing.Place)), make(map[string]bool, len(listing.ProviderIDs))
	for _, id := range listing.ProviderIDs {
		keys[prefix+model.Digest(clean(id))] = true
	}
	return prefix, keys
}

// reviseSightings applies the batch's changes, removals, withdrawals and listings,
// and returns the changed sightings whose messages the store does not have in full.
func (c *commit) reviseSightings(d *drafts) (unknown []connectors.Sighting) {
	for _, changed := range c.Changed {
		s := sighting(c.source, changed)
		m, _ := d.sighted(sightingKey(s))
		if m != nil {
			d.sight(m, s)
		}
		if m == nil || m.Partial {
			unknown = append(unknown, changed)
		}
	}
	for _, removed := range c.Removed {
		d.unsight(sightingKey(sighting(c.source, removed)))
	}
	for _, withdrawn := range c.Withdrawn {
		d.withdraw(sighting(c.source, withdrawn))
	}
	for _, listing := range c.Listings {
		prefix, listed := c.listed(listing)
		for key := range d.holders {
			if !strings.HasPrefix(key, prefix) || listed[key] {
				continue
			}
			if _, s := d.sighted(key); listing.Started.IsZero() || s.Time.Before(listing.Started) {
				d.unsight(key)
			}
		}
	}
	return unknown
}

// sighted returns the message that has the sighting under key, or nil, and that sighting.
func (d *drafts) sighted(key string) (*draft, model.Sighting) {
	if m := d.byID[d.holders[key].Message]; m != nil {
		if i := slices.IndexFunc(m.Sightings, func(s model.Sighting) bool { return sightingKey(s) == key }); i >= 0 {
			return m, m.Sightings[i]
		}
	}
	return nil, model.Sighting{}
}

// outdated reports whether s is known to be older than news of the given time.
func outdated(s model.Sighting, news time.Time) bool { return !s.AsOf.IsZero() && s.AsOf.Before(news) }

func (d *drafts) withdrawnSince(s model.Sighting) bool {
	return s.ProviderID != "" && outdated(s, d.holders[sightingKey(s)].Withdrawn)
}

// sight adds a sighting to m, or brings its labels up to date.
func (d *drafts) sight(m *draft, s model.Sighting) {
	if s.ProviderID != "" {
		key := sightingKey(s)
		if d.holders[key].Message != m.ID {
			d.unsight(key) // The provider may have given its id to another message.
		}
		d.holders[key] = holder{Message: m.ID}
	}
	i := m.sightingIndex(s)
	if m.Sightings = slices.Clone(m.Sightings); i < 0 {
		m.Sightings = append(m.Sightings, s)
		return
	}
	switch known := &m.Sightings[i]; {
	case s.ProviderID == "" && s.Version == "": // One mbox can hold several copies, each with labels of its own.
		known.Labels = union(known.Labels, s.Labels)
	case !outdated(s, known.AsOf):
		known.Labels, known.AsOf, known.Version = s.Labels, cmp.Or(s.AsOf, known.AsOf), cmp.Or(s.Version, known.Version)
	}
}

// sightingIndex returns where the draft has a sighting of the same item as s, or -1.
func (d *draft) sightingIndex(s model.Sighting) int {
	return slices.IndexFunc(d.Sightings, func(known model.Sighting) bool {
		return known.Source == s.Source && known.Place == s.Place && known.ProviderID == s.ProviderID
	})
}

// unsight leaves the record of a withdrawal alone.
func (d *drafts) unsight(key string) {
	if m, _ := d.sighted(key); m != nil {
		m.Sightings = slices.DeleteFunc(slices.Clone(m.Sightings), func(s model.Sighting) bool { return sightingKey(s) == key })
		delete(d.holders, key)
	}
}

func (d *drafts) withdraw(s model.Sighting) {
	key := sightingKey(s)
	m, known := d.sighted(key)
	if outdated(s, known.AsOf) || d.withdrawnSince(s) {
		return
	}
	if d.unsight(key); m != nil {
		m.withdrawn = true
	}
	if !s.AsOf.IsZero() {
		d.holders[key] = holder{Withdrawn: s.AsOf}
	}
}

// sightingRecords returns the records that have changed.
func (d *drafts) sightingRecords() (records []model.Record) {
	for key, h := range d.holders {
		if d.storedHolders[key] != h {
			records = append(records, model.JSONRecord(model.SightingRecord, key, h))
		}
	}
	for key := range d.storedHolders {
		if _, kept := d.holders[key]; !kept {
			records = append(records, model.Record{Kind: model.SightingRecord, Key: key})
		}
	}
	return records
}

// unsightedRecords notes the messages that lose their last sighting, for the
// source's deletion policy, and clears the note of those that get one again.
func (c *commit) unsightedRecords(changed []*draft) (records []model.Record) {
	for _, m := range changed {
		record := model.Record{Kind: model.UnsightedRecord, Key: m.ID.String()}
		switch {
		case len(m.Sightings) == 0 && !m.dropped():
			record.Value = []byte(c.source)
		case m.stored == nil || len(m.stored.Sightings) > 0:
			continue
		}
		records = append(records, record)
	}
	return records
}
