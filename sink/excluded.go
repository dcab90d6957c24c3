package sink

import (
	"slices"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/edits"
)

// lastUnselectiveReader is the last version of the mail reader that stored drafts, junk and
// trash by default. If a later version has stored such mail, the user asked for it.
const lastUnselectiveReader = 1

// amongExcluded is the hold for stored mail that turns out to be a draft, junk or trash. Removing
// the mail would delete the memories that rest on it. An ordinary copy that comes later lifts the hold.
var amongExcluded = &model.Hold{Level: model.Quarantine, Reasons: []string{"it is among drafts, junk or trash"}}

// excludedFamilies returns the ids under which the batch's excluded mail may be stored.
func (c *commit) excludedFamilies() []model.ID {
	ids := make([]model.ID, len(c.Excluded))
	for i, e := range c.Excluded {
		ids[i] = c.ns.Message(model.Email, clean(e.ID))
	}
	return ids
}

// planExclusions holds the stored mail that the batch has found among drafts, junk or trash.
func (c *commit) planExclusions(set *edits.Set) {
	excluded := map[model.ID][]connectors.Exclusion{}
	for i, id := range c.excludedFamilies() {
		excluded[id] = append(excluded[id], c.Excluded[i])
	}
	for _, d := range set.All() {
		for _, e := range excluded[edits.Family(&d.Message)] {
			c.exclude(set, d, e)
		}
	}
}

// exclude applies an exclusion to one message with its Message-ID. Anyone can send junk under the id
// of another's mail, so the message is held only if it came from the same file or has the same bytes.
func (c *commit) exclude(set *edits.Set, d *edits.Staged, e connectors.Exclusion) {
	here := sighting(c.source, e.Sighting)
	isHere := func(s model.Sighting) bool {
		return s.Source == here.Source && s.Place == here.Place && s.ProviderID == here.ProviderID
	}
	sameBytes := d.Digest == e.Digest
	unasked := d.Reader <= lastUnselectiveReader

	switch {
	case unasked && (sameBytes || e.WholePlace || here.ProviderID != "") && !c.hasCopy(d, isHere):
		removed := set.RemoveSightings(d, isHere)
		if removed > 0 && len(d.Sightings) == 0 {
			holdExcluded(d)
		}
	case e.Trash && !e.WholePlace && here.ProviderID != "":
		// New labels show that the file has only now been marked as deleted.
		set.RemoveSightings(d, func(s model.Sighting) bool { return isHere(s) && !slices.Equal(s.Labels, here.Labels) })
	}
	if !e.Trash && sameBytes && len(d.Sightings) == 0 {
		holdExcluded(d)
	}
}

func holdExcluded(d *edits.Staged) {
	if !d.Released {
		d.Hold = d.Hold.With(amongExcluded)
	}
}

// hasCopy reports whether the batch brings a copy of d with a sighting that matches. An mbox
// may hold a mail twice, once deleted and once not.
func (c *commit) hasCopy(d *edits.Staged, matches func(model.Sighting) bool) bool {
	return slices.ContainsFunc(c.update.Copies, func(m edits.Copy) bool {
		return m.MessageID == d.MessageID && slices.ContainsFunc(m.Sightings, matches)
	})
}
