package lookup

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/threading"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/index"
)

// A target is what a caller wants to find by a name.
type target int

const (
	// wantMessage finds a message, with its text and its attachments.
	wantMessage target = iota
	// wantThread finds any member of a thread, without its text. The name may also be a thread's id.
	wantThread
)

// resolve tries name as a message's id or Message-ID, then as a thread's id, and then as a provider's id.
func resolve(ctx context.Context, c store.View, name string, want target) (*model.Message, error) {
	name = strings.TrimSpace(name)
	m, err := byMessageID(ctx, c, name, want)
	if m != nil || err != nil {
		return m, err
	}
	if want == wantThread {
		m, err = byThreadID(ctx, c, name)
		if m != nil || err != nil {
			return m, err
		}
	}
	m, err = byProviderID(ctx, c, name, want)
	if m != nil || err != nil {
		return m, err
	}
	return nil, fmt.Errorf("%q: %w in collection %q; use an id from a search, or another collection", name, ErrNotFound, c.Name())
}

// candidateIDs returns the ids of the messages that name could mean, the likeliest first.
func candidateIDs(c store.View, name string, want target) []model.ID {
	var ids []model.ID
	if id, err := uuid.Parse(name); err == nil {
		ids = append(ids, id)
		if want == wantThread {
			ids = append(ids, model.Founder(id))
		}
	}
	ns := model.NamespaceOf(c.Name())
	for _, kind := range model.Kinds {
		ids = append(ids, ns.Message(kind, name), ns.Message(kind, strings.Trim(name, "<>")))
	}
	return ids
}

// byMessageID returns the likeliest of the candidates that is stored, or nil. A Message-ID finds
// a twin only if the first message with that id has been removed.
func byMessageID(ctx context.Context, c store.View, name string, want target) (*model.Message, error) {
	ids := candidateIDs(c, name, want)
	// Skein's id of a message never finds that message's twins, which may be someone else's mail.
	families := slices.DeleteFunc(slices.Clone(ids), func(id model.ID) bool { return strings.EqualFold(id.String(), name) })
	withText := want == wantMessage
	found, err := c.Messages(ctx, store.Selection{IDs: ids, TwinsOf: families, Bodies: withText, Attached: withText})
	if err != nil || len(found) == 0 {
		return nil, err
	}
	rank := func(m *model.Message) int { return slices.Index(ids, cmp.Or(m.TwinOf, m.ID)) }
	return slices.MinFunc(found, func(a, b *model.Message) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Variant, b.Variant))
	}), nil
}

// byThreadID returns a member of a thread whose founder is out of view or has been removed, or nil.
func byThreadID(ctx context.Context, c store.View, name string) (*model.Message, error) {
	thread, err := uuid.Parse(name)
	if err != nil {
		return nil, nil //nolint:nilerr // A name that is no UUID names no thread.
	}
	members, err := c.Messages(ctx, store.Selection{Threads: []model.ID{thread}})
	if err != nil {
		return nil, err
	}
	if len(members) > 0 {
		return members[0], nil
	}
	return threading.Successor(ctx, c, model.Founder(thread))
}

// byProviderID returns the latest message that some source knows by this id, or nil.
func byProviderID(ctx context.Context, c store.View, name string, want target) (*model.Message, error) {
	withText := want == wantMessage
	filter := store.Filter{With: []string{index.Provided(name)}}
	found, err := c.List(ctx, store.Page{Filter: filter, NewestFirst: true, Limit: 1, Bodies: withText, Attached: withText})
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}
