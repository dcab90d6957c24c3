// Package edits holds the messages that one transaction changes, and derives its
// changeset from them. Syncing, holding, releasing, forgetting and rolling back are
// all edits of a [Set], so each leaves the graph that the others would expect.
package edits

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/heldstore"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/fingerprint"
)

// A Set holds whole families: all messages that carry one source's id, held ones too.
type Set struct {
	reader store.Reader
	ns     model.Namespace
	// bodies says that stored messages are read with their text.
	bodies bool

	all  []*Staged
	byID map[model.ID]*Staged
	// families is keyed by the id of the first message under each source's id.
	families map[model.ID][]*Staged
	// holders are the sightings' records by key, as stored and as planned.
	storedHolders, holders map[string]holder
}

// New returns an empty set. To hold or redact a stored message, it needs their bodies.
func New(r store.Reader, ns model.Namespace, bodies bool) *Set {
	return &Set{
		reader: r, ns: ns, bodies: bodies, byID: map[model.ID]*Staged{}, families: map[model.ID][]*Staged{},
		storedHolders: map[string]holder{}, holders: map[string]holder{},
	}
}

// Family returns the id by which a message's family is loaded.
func Family(m *model.Message) model.ID { return cmp.Or(m.TwinOf, m.ID) }

// All returns the drafts in the order of their loading.
func (s *Set) All() []*Staged { return s.all }

// Get returns the draft with an id, or nil.
func (s *Set) Get(id model.ID) *Staged { return s.byID[id] }

// HasTwins reports whether another message carries a draft's source's id.
func (s *Set) HasTwins(d *Staged) bool { return d.TwinOf != model.None || len(s.families[d.ID]) > 1 }

// Load adds the families with the given ids, and those of such twins in the graph.
func (s *Set) Load(ctx context.Context, ids []model.ID) error {
	ids = slices.DeleteFunc(slices.Clone(ids), func(id model.ID) bool { return id == model.None || s.families[id] != nil })
	if len(ids) == 0 {
		return nil
	}
	stored, err := s.reader.Messages(ctx, store.Selection{IDs: ids, TwinsOf: ids, Bodies: s.bodies, Attached: s.bodies})
	if err != nil {
		return err
	}
	var others []model.ID
	for _, m := range stored {
		if m.TwinOf != model.None && !slices.Contains(ids, m.TwinOf) {
			others = append(others, m.TwinOf)
		}
	}
	held, err := heldstore.InFamilies(ctx, s.reader, ids)
	if err != nil {
		return err
	}
	stored = append(stored, held...)
	// The first message under an id has no variant, and so is tried first.
	slices.SortStableFunc(stored, func(a, b *model.Message) int { return strings.Compare(a.Variant, b.Variant) })
	for _, m := range stored {
		if !slices.Contains(others, m.TwinOf) && s.byID[m.ID] == nil {
			s.add(&Staged{Message: *m, stored: m, hasBody: s.bodies})
		}
	}
	return s.Load(ctx, others)
}

func (s *Set) add(d *Staged) {
	d.print = fingerprint.Parse(&d.Provenance)
	first := Family(&d.Message)
	s.all, s.byID[d.ID], s.families[first] = append(s.all, d), d, append(s.families[first], d)
}

// A Copy is what a source has shown of a message, without an identity or a place.
type Copy struct {
	*model.Message
	// Restored says that it is from an export, which has settled its place in its family.
	Restored bool
}

// Knows reports whether a copy is of a message that the set has.
func (s *Set) Knows(c Copy) bool { return s.original(c.Message) != nil }

// AddCopy merges a copy into the message that it is a copy of, or makes it a new one.
func (s *Set) AddCopy(c Copy) {
	if slices.ContainsFunc(c.Sightings, s.withdrawnSince) {
		return
	}
	d := s.original(c.Message)
	if d == nil {
		d = s.create(c)
	} else {
		d.merge(c.Message)
	}
	d.copied = true
	for _, sighting := range c.Sightings {
		s.sight(d, sighting)
	}
}

// original returns the one among the messages under a copy's id that it is a
// copy or an edit of, or nil.
func (s *Set) original(incoming *model.Message) *Staged {
	family := s.families[s.ns.Message(incoming.Kind, incoming.MessageID)]
	if len(family) == 0 {
		return nil
	}
	theirs := fingerprint.Parse(&incoming.Provenance)
	for _, same := range []func(*Staged) bool{
		func(d *Staged) bool { return d.Editable && incoming.Editable },
		func(d *Staged) bool { return d.Digest != "" && d.Digest == incoming.Digest },
		func(d *Staged) bool { return fingerprint.Same(d.print, theirs) },
	} {
		for _, d := range family {
			if same(d) && !d.keepsApart(incoming) {
				return d
			}
		}
	}
	return nil
}

// create makes a message the first of its family, or else a twin. An exported twin
// stays one, even if it is read before the first.
func (s *Set) create(c Copy) *Staged {
	first := s.ns.Message(c.Kind, c.MessageID)
	d := &Staged{Message: *c.Message}
	d.ID, d.Sightings = first, nil
	if d.Variant != "" {
		d.ID, d.TwinOf = s.ns.Twin(d.Kind, d.MessageID, d.Variant), first
	}
	for s.byID[d.ID] != nil || d.ID == first && len(s.families[first]) > 0 && !c.Restored {
		d.Variant = model.Digest(d.Variant, string(d.Fingerprint))
		d.ID, d.TwinOf = s.ns.Twin(d.Kind, d.MessageID, d.Variant), first
	}
	s.add(d)
	return d
}

// electStandIns gives a family's replies to one of its twins while its first is not in
// the graph, as when that was a forgery. One that stands in goes on doing so.
func (s *Set) electStandIns() {
	for first, family := range s.families {
		var elected *Staged
		for _, d := range family {
			if d.inGraph() && (elected == nil || d.ID == first || d.StandsIn && elected.ID != first) {
				elected = d
			}
		}
		for _, d := range family {
			d.StandsIn = d == elected && d.ID != first
		}
	}
}
