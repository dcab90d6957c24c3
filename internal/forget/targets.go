package forget

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skein/skein/internal/audit"
	"github.com/skein/skein/internal/drafts"
	"github.com/skein/skein/internal/gate"
	"github.com/skein/skein/internal/index"
	"github.com/skein/skein/internal/memory"
	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/people"
	"github.com/skein/skein/internal/recall"
	"github.com/skein/skein/internal/review"
	"github.com/skein/skein/internal/store"
)

// choose dooms what a target names.
func (f *forgetting) choose(ctx context.Context, t Target) error {
	if strings.TrimSpace(t.ID) == "" && t.Type != "expired" && slices.Contains(Types, t.Type) {
		return UsageError("say which " + t.Type + " to forget")
	}
	switch t.Type {
	case "message":
		return f.message(ctx, t.ID)
	case "thread":
		return f.thread(ctx, t.ID)
	case "person":
		return f.person(ctx, t.ID)
	case "memory":
		m, err := memory.NewShelf(f.handle, f.collection, nil).Get(ctx, f.agent, t.ID, nil)
		f.memories = func(*memory.Edit) []model.ID { return []model.ID{m.ID} }
		return err
	case "source":
		return f.source(ctx, t.ID)
	case "collection":
		if t.ID != f.Collection {
			return UsageError("to forget a collection, give its own name as the id")
		}
		f.total, f.erasesLinkOf, f.memories = true, func(string) bool { return true }, func(e *memory.Edit) []model.ID { return e.IDs(nil) }
		return f.doomAll(ctx, store.Filter{}, func(*model.Message) bool { return true })
	case "expired":
		return f.expired(ctx)
	}
	return UsageError(fmt.Sprintf("cannot forget a %q; use one of %s", t.Type, strings.Join(Types, ", ")))
}

// message takes a Message-ID only if one message has it. The other may be the original.
func (f *forgetting) message(ctx context.Context, name string) error {
	found, err := review.Named(ctx, f.collection, name)
	if len(found) > 1 {
		var ids []string
		for _, m := range found {
			ids = append(ids, m.ID.String())
		}
		return UsageError("several messages have that Message-ID; name one of " + strings.Join(ids, ", "))
	}
	for _, m := range found {
		f.doom(m)
	}
	return err
}

func (f *forgetting) thread(ctx context.Context, name string) error {
	t, err := recall.ThreadOf(ctx, f.collection, name)
	if errors.Is(err, recall.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	members, err := f.collection.Messages(ctx, store.Selection{Threads: []model.ID{t.ThreadID}, Bodies: true, Attached: true})
	for _, m := range members {
		f.doom(m)
	}
	return err
}

// person dooms what they sent. What others sent them stays, without their address.
func (f *forgetting) person(ctx context.Context, name string) error {
	who, err := people.Identify(ctx, f.collection, name)
	if err != nil {
		return err
	}
	f.mason.Person(who.Handles, who.OwnNames)
	f.names = append(f.names, who.Handles...)
	f.unsay = func(m *model.Message) {
		f.mason.Unsay(m)
		f.mason.Name(m.From.Name)
	}
	f.erasesLinkOf = func(handle string) bool { return slices.Contains(who.Handles, handle) }
	f.memories = func(e *memory.Edit) []model.ID {
		return e.IDs(func(subject string) bool {
			return slices.ContainsFunc(slices.Concat(who.Handles, who.OwnNames), func(name string) bool { return strings.EqualFold(name, subject) })
		})
	}
	return f.doomAll(ctx, who.Sent(), who.Wrote)
}

// source dooms what only that source has seen, and takes its sightings from the rest.
func (f *forgetting) source(ctx context.Context, name string) error {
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
		f.doom(m)
	}
	// What is held may have lost its sightings too, as in a rollback. Only the log tells whose it was.
	wrote, err := written(ctx, f.collection, audit.Filter{Action: "write", Source: name})
	if err != nil {
		return err
	}
	return f.doomAll(ctx, store.Filter{With: []string{index.Facet("source", name)}}, func(m *model.Message) bool {
		sources := m.Sources()
		if len(sources) == 0 {
			_, found := slices.BinarySearchFunc(wrote, m.ID, model.CompareIDs)
			return found
		}
		if slices.Contains(sources, name) {
			f.Families = append(f.Families, drafts.Family(m))
		}
		return slices.Equal(sources, []string{name})
	})
}

// expired dooms what is older than the collection's retention. A message without a date
// is as old as its first sighting.
func (f *forgetting) expired(ctx context.Context) error {
	policy, err := gate.Load(ctx, f.collection)
	if err != nil || policy.RetentionDays == 0 {
		return err
	}
	f.unsay = f.mason.Unquote
	cutoff := model.Now().AddDate(0, 0, -policy.RetentionDays)
	isOld := func(m *model.Message) bool {
		if m.Date.IsZero() {
			return len(m.Sightings) > 0 && m.Sightings[0].Time.Before(cutoff)
		}
		return m.Date.Before(cutoff)
	}
	// No filter passes the undated, but they are listed first.
	for page, err := range store.Pages(ctx, f.collection, store.Page{Limit: batchMessages, Bodies: true, Attached: true}) {
		if err != nil {
			return err
		}
		for _, m := range page {
			if m.Date.IsZero() && isOld(m) {
				f.doom(m)
			}
		}
		if !page[len(page)-1].Date.IsZero() {
			break
		}
	}
	return f.doomAll(ctx, store.Filter{Before: cutoff}, isOld)
}
