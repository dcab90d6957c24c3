package forget

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/edits"
	"github.com/skein/skein/internal/domain/gate"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/domain/tombstone"
	"github.com/skein/skein/internal/govern/review"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
	"github.com/skein/skein/internal/text/index"
)

// choose marks what a target names.
func (f *planner) choose(ctx context.Context, t Target) error {
	if strings.TrimSpace(t.ID) == "" && t.Type != "expired" && slices.Contains(Types, t.Type) {
		return usererr.New(usererr.Invalid, "say which "+t.Type+" to forget")
	}
	for _, phrase := range t.Phrases {
		if !f.search.AddPhrase(phrase) {
			return usererr.Errorf(usererr.Invalid, "the phrase %q has no letters or digits to look for", phrase)
		}
	}
	switch t.Type {
	case "message":
		return f.message(ctx, t.ID)
	case "thread":
		return f.thread(ctx, t.ID)
	case "person":
		return f.person(ctx, t.ID)
	case "user":
		return f.user(ctx, t.ID)
	case "memory":
		return f.memory(ctx, t.ID)
	case "source":
		return f.source(ctx, t.ID)
	case "collection":
		return f.everything(ctx, t.ID)
	case "expired":
		return f.expired(ctx)
	}
	return usererr.Errorf(usererr.Invalid, "cannot forget a %q; use one of %s", t.Type, strings.Join(Types, ", "))
}

// take forgets a message that the target names, and looks for what resembles it.
func (f *planner) take(m *model.Message) {
	f.forget(m)
	f.search.AddMessage(m)
}

// message accepts a Message-ID only if just one message has it. Of two, one may be a forgery and the other the original.
func (f *planner) message(ctx context.Context, name string) error {
	found, err := review.Named(ctx, f.collection, name)
	if err != nil {
		return err
	}
	var ids []string
	for _, m := range found {
		ids = append(ids, m.ID.String())
		f.take(m)
	}
	if len(ids) > 1 {
		return usererr.New(usererr.Invalid, "several messages have that Message-ID; name one of "+strings.Join(ids, ", "))
	}
	return nil
}

func (f *planner) memory(ctx context.Context, id string) error {
	m, err := memory.NewStore(f.collection, nil).Get(ctx, f.agent, id, nil)
	if err != nil {
		return err
	}
	f.memoryIDs = []model.ID{m.ID}
	return nil
}

func (f *planner) thread(ctx context.Context, name string) error {
	t, err := lookup.ThreadOf(ctx, f.collection, name)
	if errors.Is(err, lookup.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	f.takes = func(m *model.Message) bool { return m.Thread == t.ThreadID }
	members, err := f.collection.Messages(ctx, store.Selection{Threads: []model.ID{t.ThreadID}, Bodies: true, Attached: true})
	if err != nil {
		return err
	}
	for _, m := range members {
		f.take(m)
	}
	return nil
}

// person forgets the messages that they sent, and their own memories and conversations.
// Others may have the same name, so the name is used only to list mentions.
func (f *planner) person(ctx context.Context, name string) error {
	who, err := f.identify(ctx, name)
	if err != nil {
		return err
	}
	f.takes = func(m *model.Message) bool { return who.Wrote(m) || slices.Contains(who.Handles, m.User) }
	f.erasesLinkOf = func(handle string) bool { return slices.Contains(who.Handles, handle) }
	earlier, err := tombstone.Open(ctx, f.handle, f.Collection, f.collection)
	if err != nil {
		return err
	}
	for _, handle := range who.Handles {
		if err := f.search.AddForgotten(ctx, earlier, handle); err != nil {
			return err
		}
		if isAddressOrChatID(handle) {
			f.rejectNames = append(f.rejectNames, handle)
		}
		f.search.AddHandle(handle)
		f.search.AddPhrase(model.NamespaceOf(f.Collection).Person(handle).String())
	}
	for _, name := range who.Names {
		f.search.AddName(name)
	}
	err = f.eachMessage(ctx, store.Page{Filter: who.Sent(), Bodies: true, Attached: true}, func(m *model.Message) {
		if who.Wrote(m) {
			f.take(m)
			f.sentByPerson[m.ID] = true
			f.search.AddName(m.From.Name)
		}
	})
	if err != nil {
		return err
	}
	f.tombstones.ForgetPerson(f.search)
	return f.takeOwn(ctx, who.Handles)
}

// source forgets the messages that only that source has seen, and withdraws its sightings of the others.
func (f *planner) source(ctx context.Context, name string) error {
	f.Undo = Undo{Source: name}
	abandoned, err := Unsighted(ctx, f.collection, name)
	if err != nil {
		return err
	}
	kept, err := f.collection.Messages(ctx, store.Selection{IDs: abandoned, Bodies: true, Attached: true})
	if err != nil {
		return err
	}
	for _, m := range kept {
		f.take(m)
	}
	var unsighted []*model.Message
	seen := store.Filter{With: []string{index.Facet("source", name)}}
	err = f.eachMessage(ctx, store.Page{Filter: seen, Bodies: true, Attached: true}, func(m *model.Message) {
		sources := m.Sources()
		switch {
		case len(sources) == 0:
			unsighted = append(unsighted, m)
		case slices.Equal(sources, []string{name}):
			f.take(m)
		case slices.Contains(sources, name):
			f.candidates = append(f.candidates, edits.Family(m))
		}
	})
	if err != nil || len(unsighted) == 0 {
		return err
	}
	// A held message may have lost its sightings, as in a rollback. Only the audit log tells which source wrote it.
	wrote, err := written(ctx, f.collection, audit.Filter{Action: "write", Source: name})
	if err != nil {
		return err
	}
	for _, m := range unsighted {
		if _, found := slices.BinarySearchFunc(wrote, m.ID, model.CompareIDs); found {
			f.take(m)
		}
	}
	return nil
}

// everything forgets the collection. No message stays that could quote another, so the tombstones need no words.
func (f *planner) everything(ctx context.Context, name string) error {
	if name != f.Collection {
		return usererr.New(usererr.Invalid, "to forget a collection, give its own name as the id")
	}
	f.erasesLinkOf = func(string) bool { return true }
	return f.eachMessage(ctx, store.Page{}, func(m *model.Message) {
		f.remove(m)
		f.tombstones.KeepOut(m)
	})
}

// expired removes what is older than the collection's retention. A message without a date is as
// old as its first sighting, and needs a tombstone. The retention itself keeps the others out.
func (f *planner) expired(ctx context.Context) error {
	policy, err := gate.Load(ctx, f.collection)
	if err != nil || policy.RetentionDays == 0 {
		return err
	}
	cutoff := model.Now().AddDate(0, 0, -policy.RetentionDays)
	removeIfOld := func(m *model.Message) {
		switch {
		case !m.Date.IsZero() && m.Date.Before(cutoff):
			f.remove(m)
		case m.Date.IsZero() && len(m.Sightings) > 0 && m.Sightings[0].Time.Before(cutoff):
			f.remove(m)
			f.tombstones.KeepOut(m)
		}
	}
	// The undated are listed first, and then the oldest.
	for page, err := range store.Pages(ctx, f.collection, store.Page{Limit: batchMessages}) {
		if err != nil {
			return err
		}
		for _, m := range page {
			removeIfOld(m)
		}
		if !page[len(page)-1].Date.Before(cutoff) {
			break
		}
	}
	return f.eachHeld(ctx, removeIfOld)
}
