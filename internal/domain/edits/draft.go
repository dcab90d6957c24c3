package edits

import (
	"maps"
	"reflect"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/text/fingerprint"
)

// A Staged is a message as the transaction will leave it. Its slices and maps are shared
// with the stored message and the copies, so they are replaced, never changed.
type Staged struct {
	model.Message

	// stored is the message before the transaction, in the graph or held, or nil.
	stored *model.Message
	// hasBody says that the stored message was read with its text.
	hasBody bool
	// copied says that a copy of the message was admitted.
	copied bool
	// withdrawn says that one of its sightings was taken back.
	withdrawn bool
	print     *fingerprint.Print
}

// Stored returns the message as it was before the transaction, or nil.
func (d *Staged) Stored() *model.Message { return d.stored }

// Dropped reports whether the message is to go altogether.
func (d *Staged) Dropped() bool { return d.withdrawn && len(d.Sightings) == 0 }

func (d *Staged) wasInGraph() bool { return d.stored != nil && d.stored.Hold == nil }
func (d *Staged) wasHeld() bool    { return d.stored != nil && d.stored.Hold != nil }
func (d *Staged) inGraph() bool    { return !d.Dropped() && d.Hold == nil }
func (d *Staged) held() bool       { return !d.Dropped() && d.Hold != nil }

func (d *Staged) changed() bool {
	if d.stored == nil {
		return !d.Dropped()
	}
	return d.Dropped() || d.textChanged() || !reflect.DeepEqual(d.Details, d.stored.Details)
}

// textChanged reports whether a stored message's text or people have changed, as by a redaction.
func (d *Staged) textChanged() bool {
	was := d.stored
	return d.hasBody && (d.Text != was.Text || d.OwnText != was.OwnText || d.Subject != was.Subject || d.Conversation != was.Conversation ||
		!slices.Equal(d.Attachments, was.Attachments) || !slices.Equal(d.Everyone(), was.Everyone()))
}

// rewritten reports whether the graph lacks the draft's text.
func (d *Staged) rewritten() bool {
	return !d.wasInGraph() || d.textChanged() || d.Digest != d.stored.Digest || d.Reader != d.stored.Reader || d.Partial != d.stored.Partial ||
		d.Editable != d.stored.Editable || !slices.Equal(d.Attachments, d.stored.Attachments)
}

func (d *Staged) affectsThreads() bool {
	return d.rewritten() || d.StandsIn != d.stored.StandsIn || !reflect.DeepEqual(d.Claims, d.stored.Claims) || !reflect.DeepEqual(d.Inherited, d.stored.Inherited)
}

// merge takes from a further copy what it may give besides its sighting.
func (d *Staged) merge(incoming *model.Message) {
	reread := incoming.Reader > d.Reader && incoming.Digest == d.Digest && incoming.Digest != ""
	switch {
	case incoming.Editable && !d.Editable: // It cannot edit mail, not even its links.
		return
	case incoming.Editable && (d.hasSeenVersionOf(incoming) || d.outranks(incoming)): // Reading an old file again undoes no edit.
		return
	case d.refuses(incoming):
		return
	case d.isClearedBy(incoming):
		d.replace(incoming)
		d.Hold = nil
		d.Claims = incoming.Claims
		d.Backing = nil
	case d.Editable:
		d.edit(incoming)
	case reread && len(d.Sightings) == 1: // No other copy stands behind the old claims.
		d.replace(incoming)
		d.Claims, d.Backing = incoming.Claims, nil
	case reread, d.isCompletedBy(incoming):
		d.replace(incoming)
		fallthrough
	default:
		d.addClaims(incoming)
	}
	if !d.Released {
		d.Hold = d.Hold.With(incoming.Hold)
	}
}

// refuses reports whether a copy that the gate distrusts comes to a message that it has accepted.
// Anyone who has a mail can send such a copy, so it must neither hide nor change the message. The
// author's own edit may, and so may the provider's later word on the only item that there is.
func (d *Staged) refuses(incoming *model.Message) bool {
	isOnlyItem := len(d.Sightings) == 1 && d.isSameItem(incoming)
	return incoming.Hold != nil && d.Hold == nil && !d.Released && !incoming.Editable && !isOnlyItem
}

// keepsApart reports whether a copy that the draft refuses has more than the draft does. It then
// waits for review as a message of its own.
func (d *Staged) keepsApart(incoming *model.Message) bool {
	return d.refuses(incoming) && (d.Editable || d.isCompletedBy(incoming))
}

// isClearedBy reports whether an accepted copy takes the place of the distrusted one that came
// first. The order of the two then makes no difference.
func (d *Staged) isClearedBy(incoming *model.Message) bool {
	lacksSome := incoming.Partial && !d.Partial || hasMoreFiles(&d.Message, incoming)
	return d.Hold != nil && d.Hold.ByGateAlone() && incoming.Hold == nil && !incoming.Editable && !lacksSome && !d.isSameItem(incoming)
}

// isSameItem reports whether a copy is one that its place has shown before.
func (d *Staged) isSameItem(incoming *model.Message) bool {
	return slices.ContainsFunc(incoming.Sightings, func(s model.Sighting) bool {
		return d.sightingIndex(s) >= 0 && (s.ProviderID != "" || incoming.Digest == d.Digest)
	})
}

// isCompletedBy reports whether a copy has text or files that the draft's lacked. One that merely
// has more files must add no words, or a recipient could put theirs into the mail.
func (d *Staged) isCompletedBy(incoming *model.Message) bool {
	if d.Partial != incoming.Partial {
		return d.Partial
	}
	if !hasMoreFiles(incoming, &d.Message) || d.From.Address != incoming.From.Address {
		return false
	}
	return d.Partial || fingerprint.SameText(d.print, fingerprint.Parse(&incoming.Provenance))
}

// replace gives the draft a copy's content, and leaves what the store knows about it.
func (d *Staged) replace(incoming *model.Message) {
	was := d.Message
	d.Message = *incoming
	d.print = fingerprint.Parse(&incoming.Provenance)
	d.ID, d.TwinOf, d.Variant, d.StandsIn, d.Placement = was.ID, was.TwinOf, was.Variant, was.StandsIn, was.Placement
	d.Sightings, d.Claims, d.Backing, d.Inherited = was.Sightings, was.Claims, was.Backing, was.Inherited
	d.Editor, d.Hold, d.Released = was.Editor, was.Hold, was.Released
}

func (d *Staged) edit(incoming *model.Message) {
	switch {
	case incoming.Digest == d.Digest:
	case d.stored != nil && incoming.Digest == d.stored.Digest: // The batch has edited it there and back.
		d.Editor, d.Released = d.stored.Editor, d.stored.Released
	case incoming.Editable && len(incoming.Sightings) > 0:
		d.Editor, d.Released = &incoming.Sightings[0], false
	default:
		d.Editor, d.Released = nil, false
	}
	d.replace(incoming)
	d.Claims, d.Backing = incoming.Claims, nil
}

// addClaims notes whose claims are whose as soon as copies differ in them, so that a
// rollback can take one copy's away.
func (d *Staged) addClaims(incoming *model.Message) {
	if d.Backing == nil && reflect.DeepEqual(d.Claims, incoming.Claims) {
		return
	}
	backing := map[string]model.Claims{}
	maps.Copy(backing, d.Backing)
	for _, s := range d.Sightings {
		backing[SightingKey(s)] = claimsOf(&d.Message, s)
	}
	for _, s := range incoming.Sightings {
		backing[SightingKey(s)] = backing[SightingKey(s)].With(claimsOf(incoming, s))
	}
	d.Claims, d.Backing = d.Claims.With(incoming.Claims), backing
}

func claimsOf(m *model.Message, s model.Sighting) model.Claims {
	if own, ok := m.Backing[SightingKey(s)]; ok {
		return own
	}
	return m.Claims
}

// outranks reports whether the draft is a later edit than a copy, or a fuller copy of the same.
func (d *Staged) outranks(incoming *model.Message) bool {
	if !d.Edited.Equal(incoming.Edited) {
		return d.Edited.After(incoming.Edited)
	}
	return incoming.Partial && !d.Partial || hasMoreFiles(&d.Message, incoming)
}

func (d *Staged) hasSeenVersionOf(incoming *model.Message) bool {
	return slices.ContainsFunc(incoming.Sightings, func(s model.Sighting) bool {
		i := d.sightingIndex(s)
		return i >= 0 && d.Sightings[i].Version == incoming.Digest
	})
}

// hasMoreFiles reports whether a has the text of attachments that b has by name only.
func hasMoreFiles(a, b *model.Message) bool {
	unread := func(m *model.Message) int {
		return len(slices.DeleteFunc(slices.Clone(m.Attachments), func(a model.Attachment) bool { return a.Digest != "" }))
	}
	return len(a.Attachments) == len(b.Attachments) && unread(a) < unread(b)
}
