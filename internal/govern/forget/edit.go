package forget

import (
	"context"
	"maps"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/edits"
	"github.com/skein/skein/internal/domain/tombstone"
	"github.com/skein/skein/internal/store"
)

// edit applies the job to some families in memory, and returns them with an item for each message that changes.
// It writes nothing, so a dry run calls it too.
func (j *job) edit(
	ctx context.Context, r store.Reader, forgotten *tombstone.Set, families []model.ID,
) (*edits.Set, items, error) {
	set := edits.New(r, model.NamespaceOf(j.Collection), true)
	if err := set.Load(ctx, families); err != nil {
		return nil, nil, err
	}
	for _, d := range set.All() {
		if j.Removing[d.ID] {
			d.Body = model.Body{} // It still links its replies, and needs no redaction.
		}
	}
	var lost map[model.ID][]tombstone.Passage
	if j.Redacts {
		var err error
		lost, err = set.Redact(ctx, forgotten, set.All())
		if err != nil {
			return nil, nil, err
		}
	}

	changed := items{}
	for _, d := range set.All() {
		was := d.Stored()
		if j.Removing[d.ID] {
			set.Drop(d)
			changed[d.ID] = messageItem(was, removed, nil)
			changed[d.ID].effect = Effect{Messages: 1, Attachments: len(d.Attachments)}
			if d.Role != "" {
				changed[d.ID].effect.Turns = 1
			}
			continue
		}
		var (
			e      Effect
			change string
		)
		e.Sightings = j.Undo.apply(set, d, j.Action == rollback)
		if e.Sightings > 0 {
			change = edited
		}
		if d.Hold != nil && was.Hold == nil {
			e.Held = 1
			change = held
		}
		if len(lost[d.ID]) > 0 {
			e.Redacted = 1
			change = redacted
		}
		if change != "" {
			changed[d.ID] = messageItem(was, change, lost[d.ID])
			changed[d.ID].effect = e
		}
	}
	return set, changed, nil
}

// keepThreadsJoined gives the claims of removed messages to the earliest of their thread that stays,
// so that their replies stay in that thread. If they have no reply, their claims go with them: a
// stranger's mail that named two threads then no longer joins those.
func (j *job) keepThreadsJoined(ctx context.Context, r store.Reader, set *edits.Set) error {
	claims := map[model.ID]model.Claims{} // by thread
	for _, d := range set.All() {
		c := d.Claims.With(d.Inherited)
		c = model.Claims{Parents: c.Parents, Ancestors: c.Ancestors, Groups: c.Groups, Indexes: c.Indexes}
		if !d.Dropped() || d.Hold != nil || len(c.Parents)+len(c.Ancestors)+len(c.Groups)+len(c.Indexes) == 0 {
			continue
		}
		if !set.HasTwins(d) { // Otherwise the id is another message's too.
			c.Ancestors = model.Union(c.Ancestors, []string{d.MessageID})
		}
		claims[d.Thread] = claims[d.Thread].With(c)
	}
	if len(claims) == 0 {
		return nil
	}
	members, err := r.Messages(ctx, store.Selection{Threads: slices.Collect(maps.Keys(claims))})
	if err != nil {
		return err
	}
	slices.SortFunc(members, model.Chronological)
	earliest := map[model.ID]model.ID{}
	answered := map[model.ID]bool{}
	for _, m := range slices.Backward(members) {
		if !j.Removing[m.ID] {
			earliest[m.Thread] = m.ID
			answered[m.Thread] = answered[m.Thread] || j.answersRemoved(m)
		}
	}
	maps.DeleteFunc(earliest, func(thread, _ model.ID) bool { return !answered[thread] })
	if err := set.Load(ctx, slices.Collect(maps.Values(earliest))); err != nil {
		return err
	}
	for thread, id := range earliest {
		if d := set.Get(id); d != nil {
			d.Inherited = d.Inherited.With(claims[thread])
		}
	}
	return nil
}

// answersRemoved reports whether m refers to a message that the job removes.
func (j *job) answersRemoved(m *model.Message) bool {
	ns := model.NamespaceOf(j.Collection)
	named := slices.Concat(m.Claims.Parents, m.Claims.Ancestors, m.Inherited.Parents, m.Inherited.Ancestors)
	return j.Removing[m.Parent] || slices.ContainsFunc(named, func(id string) bool { return j.Removing[ns.Message(m.Kind, id)] })
}
