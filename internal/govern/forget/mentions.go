package forget

import (
	"context"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/parallel"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/edits"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/domain/tombstone"
)

// noteMentions lists the messages that stay and that, even after redaction, resemble or name what is forgotten.
func (p *Plan) noteMentions(ctx context.Context, all []*edits.Staged) {
	if p.search.Empty() {
		return
	}
	found := make([]tombstone.Mention, len(all))
	parallel.Each(ctx, len(all), func(i int) {
		if d := all[i]; !d.Dropped() {
			found[i] = p.search.InMessage(&d.Message, d.Stored())
		}
	})
	for i, d := range all {
		// A reply to the forgotten person may repeat their details in other words, so it is always listed.
		answers := p.sentByPerson[d.Parent]
		delete(p.mentions, d.ID)
		if !d.Dropped() && (answers || len(found[i].Passages) > 0) {
			p.mentions[d.ID] = messageItem(&d.Message, "", found[i].Passages)
			p.mentions[d.ID].mention = found[i]
		}
	}
}

// redactMemories redacts the memories that were chosen for it, and lists the others that the
// search finds. It returns the passages that each redacted memory has lost.
func (p *Plan) redactMemories(edit *memory.Edit) map[model.ID][]tombstone.Passage {
	lost := map[model.ID][]tombstone.Passage{}
	if p.search.Empty() {
		return lost
	}
	for id := range edit.All() {
		var found []tombstone.Passage
		edit.Redact(p.agent, id, func(text string) string {
			without, passages := p.search.InMemory(text)
			found = append(found, passages...)
			if p.chosen[id] == nil {
				return text
			}
			return without
		})
		delete(p.mentions, id)
		switch {
		case len(found) == 0:
		case p.chosen[id] != nil:
			lost[id] = found
		default:
			p.mentions[id] = memoryItem(id, edit.Text(p.agent, id), "", found)
		}
	}
	return lost
}

// applyChoices marks the mentions that a target includes or redacts.
func (f *planner) applyChoices(ctx context.Context, t Target) error {
	var families []model.ID
	for id, item := range f.mentions {
		isMessage := item.Type == memory.FromMessage
		choice := t.choiceFor(item)
		switch {
		case choice == "":
			continue
		case choice == removed && isMessage:
			families = append(families, item.family)
		case choice == removed:
			f.memoryIDs = append(f.memoryIDs, id)
		case isMessage:
			f.Redacts = true
			f.tombstones.ForgetMention(item.mention)
		}
		f.chosen[id] = item
	}
	for batch := range slices.Chunk(families, batchMessages) {
		set := edits.New(f.collection, model.NamespaceOf(f.Collection), true)
		if err := set.Load(ctx, batch); err != nil {
			return err
		}
		for _, d := range set.All() {
			if item := f.chosen[d.ID]; item != nil && t.choiceFor(item) == removed {
				f.forget(&d.Message)
			}
		}
	}
	return nil
}

// choiceFor returns what is to become of a mention, or "". An id wins over [All].
func (t Target) choiceFor(mention *Item) string {
	switch {
	case slices.ContainsFunc(t.Include, mention.isNamed):
		return removed
	case slices.ContainsFunc(t.Redact, mention.isNamed):
		return redacted
	case slices.Contains(t.Include, All):
		return removed
	case slices.Contains(t.Redact, All):
		return redacted
	}
	return ""
}

// isNamed accepts only Skein's own id. A stranger's mail may have the same Message-ID.
func (item *Item) isNamed(id string) bool { return strings.EqualFold(id, item.ID.String()) }

// checkChoices refuses a choice that the plans have not carried out.
func (t Target) checkChoices(plans ...*Plan) error {
	chosen := map[string]bool{All: true}
	for _, p := range plans {
		for id := range p.chosen {
			chosen[id.String()] = true
		}
	}
	for _, id := range slices.Concat(t.Include, t.Redact) {
		if slices.Contains(t.Include, id) && slices.Contains(t.Redact, id) {
			return usererr.Errorf(usererr.Invalid, "%q is both included and redacted; choose one", id)
		}
		if !chosen[strings.ToLower(id)] {
			return usererr.Errorf(usererr.Invalid, "%q is not among the mentions; use an id that a dry run lists there, or %q", id, All)
		}
	}
	return nil
}
