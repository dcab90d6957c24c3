package forget

import (
	"context"
	"maps"
	"slices"

	"github.com/skein/skein/internal/drafts"
	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/tombstone"
)

// step edits some families. It writes nothing, so a rehearsal calls it too.
func (j *job) step(ctx context.Context, r store.Reader, forgotten *tombstone.Set, families []model.ID) (_ *drafts.Set, e Effect, _ error) {
	set := drafts.New(r, model.NamespaceOf(j.Collection), true)
	if err := set.Load(ctx, families); err != nil {
		return nil, e, err
	}
	var dropped []*drafts.Draft
	for _, d := range set.All() {
		if j.Doomed[d.ID] || forgotten.Silences(&d.Message) || len(j.Adopted) > 0 && forgotten.Buries(&d.Message) {
			e.Messages, e.Attachments, dropped = e.Messages+1, e.Attachments+len(d.Attachments), append(dropped, d)
			set.Drop(d)
			continue
		}
		wasHeld := d.Hold != nil
		if e.Sightings += j.Undo.apply(set, d, j.Action == rollback); d.Hold != nil && !wasHeld {
			e.Held++
		}
		if d.Redacted = j.Erases && forgotten.Redact(&d.Message); d.Redacted {
			e.Redacted++
		}
	}
	return set, e, j.bequeath(ctx, r, set, dropped)
}

// bequeath gives the claims of removed messages to the earliest of their thread that
// stays, so that what they joined stays joined, and later replies find it.
func (j *job) bequeath(ctx context.Context, r store.Reader, set *drafts.Set, dropped []*drafts.Draft) error {
	estates := map[model.ID]model.Claims{}
	for _, d := range dropped {
		claims := d.Claims.With(d.Inherited)
		if claims.Channel, claims.Topic, claims.Quote = "", "", ""; d.Hold != nil || len(claims.Parents)+len(claims.Ancestors)+len(claims.Groups)+len(claims.Indexes) == 0 {
			continue
		}
		if !set.HasTwins(d) { // Otherwise the id is another message's too.
			claims.Ancestors = model.Union(claims.Ancestors, []string{d.MessageID})
		}
		estates[d.Thread] = estates[d.Thread].With(claims)
	}
	if len(estates) == 0 {
		return nil
	}
	members, err := r.Messages(ctx, store.Selection{Threads: slices.Collect(maps.Keys(estates))})
	if err != nil {
		return err
	}
	slices.SortFunc(members, model.Chronological)
	heirs := map[model.ID]model.Claims{}
	for _, m := range members {
		if estate, open := estates[m.Thread]; open && !j.Doomed[m.ID] && (set.Get(m.ID) == nil || !set.Get(m.ID).Dropped()) {
			heirs[m.ID] = estate
			delete(estates, m.Thread)
		}
	}
	if err := set.Load(ctx, slices.Collect(maps.Keys(heirs))); err != nil {
		return err
	}
	for id, estate := range heirs {
		if heir := set.Get(id); heir != nil {
			heir.Inherited = heir.Inherited.With(estate)
		}
	}
	return nil
}
