package sink

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/skein/skein/internal/fingerprint"
	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/store"
)

// A draft is a message as the batch will leave it. Its slices are shared with
// the stored message and the copies, so they are replaced, never changed.
type draft struct {
	model.Message
	// stored is the message before the batch, without its body, or nil.
	stored *model.Message
	// copied says that the batch holds a copy of the message.
	copied bool
	// withdrawn says that the batch took one of its sightings back.
	withdrawn bool
	print     *fingerprint.Print
}

func (d *draft) dropped() bool { return d.withdrawn && len(d.Sightings) == 0 }

// rewritten reports whether the draft's text comes from the batch.
func (d *draft) rewritten() bool {
	return d.stored == nil || d.Digest != d.stored.Digest || d.Reader != d.stored.Reader || d.Partial != d.stored.Partial ||
		d.Editable != d.stored.Editable || !slices.Equal(d.Attachments, d.stored.Attachments)
}

func (d *draft) affectsThreads() bool {
	return d.rewritten() || !reflect.DeepEqual(d.Claims, d.stored.Claims)
}

// drafts are the messages that a batch touches.
type drafts struct {
	ns   model.Namespace
	all  []*draft
	byID map[model.ID]*draft
	// families holds, under the id of a source's id, all messages that carry it.
	families map[model.ID][]*draft
	// holders are the sightings' records by key, as stored and as planned.
	storedHolders, holders map[string]holder
}

func (c *commit) loadDrafts(ctx context.Context, r store.Reader) (*drafts, error) {
	d := &drafts{ns: c.ns, byID: map[model.ID]*draft{}, families: map[model.ID][]*draft{}}
	held, err := c.loadHolders(ctx, r, d)
	if err != nil {
		return nil, err
	}
	var firsts []model.ID
	for _, m := range c.copies {
		firsts = append(firsts, c.ns.Message(m.Kind, m.MessageID))
	}
	for _, gone := range c.Deleted {
		firsts = append(firsts, c.ns.Message(string(gone.Kind), clean(gone.ID)))
	}
	if len(firsts)+len(held) == 0 {
		return d, nil
	}
	stored, err := r.Messages(ctx, store.Selection{IDs: append(held, firsts...), TwinsOf: firsts})
	if err != nil {
		return nil, err
	}
	// The first message under an id has no variant, and so is tried first.
	slices.SortFunc(stored, func(a, b *model.Message) int { return strings.Compare(a.Variant, b.Variant) })
	for _, m := range stored {
		d.add(&draft{Message: *m, stored: m})
	}
	return d, nil
}

func (d *drafts) add(m *draft) {
	m.print = fingerprint.Parse(&m.Provenance)
	first := cmp.Or(m.TwinOf, m.ID)
	d.all, d.byID[m.ID], d.families[first] = append(d.all, m), m, append(d.families[first], m)
}

// changed returns the drafts that differ from what is stored.
func (d *drafts) changed() []*draft {
	return slices.DeleteFunc(slices.Clone(d.all), func(m *draft) bool {
		if m.stored == nil {
			return m.dropped()
		}
		return !m.dropped() && reflect.DeepEqual(m.Details, m.stored.Details)
	})
}

// admit merges a copy into the message that it is a copy of, or makes it a new one.
func (d *drafts) admit(incoming *model.Message) {
	first := d.ns.Message(incoming.Kind, incoming.MessageID)
	m := original(d.families[first], incoming)
	if m == nil {
		m = d.create(first, incoming)
	} else {
		m.merge(incoming)
	}
	m.copied = true
	for _, s := range incoming.Sightings {
		d.sight(m, s)
	}
}

// original returns the one among the messages under a copy's id that it is a
// copy or an edit of, or nil.
func original(family []*draft, incoming *model.Message) *draft {
	if len(family) == 0 {
		return nil
	}
	theirs := fingerprint.Parse(&incoming.Provenance)
	for _, same := range []func(*draft) bool{
		func(m *draft) bool { return m.Editable && incoming.Editable },
		func(m *draft) bool { return m.Digest != "" && m.Digest == incoming.Digest },
		func(m *draft) bool { return fingerprint.Same(m.print, theirs) },
	} {
		if i := slices.IndexFunc(family, same); i >= 0 {
			return family[i]
		}
	}
	return nil
}

// create gives a message the id first if that is free, and otherwise a twin's id.
// An exported twin stays one, even if it is read before the first.
func (d *drafts) create(first model.ID, incoming *model.Message) *draft {
	m := &draft{Message: *incoming}
	m.ID, m.Sightings = first, nil
	if m.Variant != "" {
		m.ID, m.TwinOf = d.ns.Twin(m.Kind, m.MessageID, m.Variant), first
	}
	for d.byID[m.ID] != nil {
		m.Variant = model.Digest(m.Variant, string(m.Fingerprint))
		m.ID, m.TwinOf = d.ns.Twin(m.Kind, m.MessageID, m.Variant), first
	}
	d.add(m)
	return m
}

// merge takes from a further copy what it may give besides its sighting.
func (d *draft) merge(incoming *model.Message) {
	reread := incoming.Reader > d.Reader && incoming.Digest == d.Digest && incoming.Digest != ""
	claims := mergeClaims(d.Claims, incoming.Claims)
	switch {
	case incoming.Editable && !d.Editable: // It cannot edit mail, not even its links.
	case incoming.Editable && d.hasSeenVersionOf(incoming): // Reading an old file again undoes no edit.
	case incoming.Editable && d.outranks(incoming):
	case d.Editable, reread && len(d.Sightings) == 1: // No other copy stands behind the old claims.
		d.replace(incoming, incoming.Claims)
	case reread, d.Partial && !incoming.Partial, d.Partial == incoming.Partial && hasMoreFiles(incoming, &d.Message):
		d.replace(incoming, claims)
	default:
		d.Claims = claims
	}
}

// replace gives the draft a copy's content.
func (d *draft) replace(incoming *model.Message, claims model.Claims) {
	earlier := d.Message
	d.Message, d.print = *incoming, fingerprint.Parse(&incoming.Provenance)
	d.ID, d.TwinOf, d.Variant = earlier.ID, earlier.TwinOf, earlier.Variant
	d.Placement, d.Sightings, d.Claims = earlier.Placement, earlier.Sightings, claims
}

// outranks reports whether the draft is a later edit than a copy, or a fuller copy of the same.
func (d *draft) outranks(incoming *model.Message) bool {
	if !d.Edited.Equal(incoming.Edited) {
		return d.Edited.After(incoming.Edited)
	}
	return incoming.Partial && !d.Partial || hasMoreFiles(&d.Message, incoming)
}

func (d *draft) hasSeenVersionOf(incoming *model.Message) bool {
	return slices.ContainsFunc(incoming.Sightings, func(s model.Sighting) bool {
		i := d.sightingIndex(s)
		return i >= 0 && d.Sightings[i].Version == incoming.Digest
	})
}

func mergeClaims(a, b model.Claims) model.Claims {
	return model.Claims{
		Parents: union(a.Parents, b.Parents), Ancestors: union(a.Ancestors, b.Ancestors),
		Groups: union(a.Groups, b.Groups), Indexes: union(a.Indexes, b.Indexes), Channel: max(a.Channel, b.Channel),
	}
}
