// Package lookup finds messages and threads by id, and lists the latest. It does no ranking.
package lookup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/messagejson"
	"github.com/skein/skein/internal/domain/threading"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/index"
)

// ErrNotFound says that a collection has nothing under an id.
var ErrNotFound = errors.New("not found")

// Message returns the message with the given id, with that message_id, in brackets or
// not, or else the latest to which a provider has given that id.
func Message(ctx context.Context, c store.View, name string) (messagejson.Message, error) {
	m, err := resolve(ctx, c, name, false)
	if err != nil {
		return messagejson.Message{}, err
	}
	return messagejson.MessageOf(m), nil
}

// Stored is [Message] as the store has it. It returns nil for a name that stands for none.
func Stored(ctx context.Context, c store.View, name string) (*model.Message, error) {
	m, err := resolve(ctx, c, name, false)
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	return m, err
}

// IDOf returns the id that a name stands for, also if the message has been removed.
func IDOf(ctx context.Context, c store.View, name string) (model.ID, error) {
	m, err := resolve(ctx, c, name, false)
	if !errors.Is(err, ErrNotFound) {
		return cmp.Or(m, &model.Message{}).ID, err
	}
	if id, err := uuid.Parse(name); err == nil {
		return id, nil
	}
	return model.NamespaceOf(c.Name()).Message("email", strings.Trim(name, "<>")), nil
}

// A Thread is a whole conversation.
type Thread struct {
	ThreadID     model.ID `json:"thread_id"`
	Subject      string   `json:"subject"`
	MessageCount int      `json:"message_count"`
	// Messages are in the order of the reply tree: each is followed by its replies,
	// oldest first.
	Messages []Reply `json:"messages"`
}

// A Reply is a message in its thread's tree.
type Reply struct {
	messagejson.Message
	Depth int `json:"depth"`
	// MissingParent is the message_id of a parent that has not arrived.
	MissingParent string `json:"missing_parent,omitempty"`
}

// ThreadOf returns the thread with the given id, present or former, or the thread
// of the message that [Message] would return.
func ThreadOf(ctx context.Context, c store.View, name string) (*Thread, error) {
	member, err := resolve(ctx, c, name, true)
	if err != nil {
		return nil, err
	}
	messages, err := c.Messages(ctx, store.Selection{IDs: []model.ID{member.ID}, Threads: []model.ID{member.Thread}, Bodies: true})
	if err != nil {
		return nil, err
	}
	if len(messages) == 0 {
		return nil, fmt.Errorf("thread %q: %w", name, ErrNotFound)
	}
	slices.SortFunc(messages, model.Chronological)
	return &Thread{ThreadID: member.Thread, Subject: model.SubjectOf(messages), MessageCount: len(messages), Messages: tree(messages)}, nil
}

// tree walks the replies depth first, taking siblings in the order given.
func tree(messages []*model.Message) (walk []Reply) {
	byID := model.ByID(messages)
	replies := map[*model.Message][]*model.Message{}
	for _, m := range messages {
		replies[byID[m.Parent]] = append(replies[byID[m.Parent]], m)
	}
	var visit func(parent *model.Message, depth int)
	visit = func(parent *model.Message, depth int) {
		for _, m := range replies[parent] {
			walk = append(walk, Reply{messagejson.MessageOf(m), depth, m.MissingParent()})
			visit(m, depth+1)
		}
	}
	visit(nil, 0)
	return walk
}

// candidateIDs returns the ids of the messages that name could stand for, the likeliest first.
func candidateIDs(c store.View, name string, orThread bool) []model.ID {
	var ids []model.ID
	if id, err := uuid.Parse(name); err == nil {
		ids = append(ids, id)
		if orThread {
			ids = append(ids, model.Founder(id))
		}
	}
	ns := model.NamespaceOf(c.Name())
	for _, kind := range model.Kinds {
		ids = append(ids, ns.Message(kind, name), ns.Message(kind, strings.Trim(name, "<>")))
	}
	return ids
}

// resolve tries name as each thing that it could be.
func resolve(ctx context.Context, c store.View, name string, orThread bool) (*model.Message, error) {
	name = strings.TrimSpace(name)
	ids := candidateIDs(c, name, orThread)
	// A message's own id names it alone. Its twins may be someone else's mail.
	families := slices.DeleteFunc(slices.Clone(ids), func(id model.ID) bool { return strings.EqualFold(id.String(), name) })
	found, err := c.Messages(ctx, store.Selection{IDs: ids, TwinsOf: families, Bodies: !orThread, Attached: !orThread})
	if err != nil {
		return nil, err
	}
	if len(found) > 0 {
		// A twin stands in only for a first message that has been removed.
		return slices.MinFunc(found, func(a, b *model.Message) int {
			return cmp.Or(cmp.Compare(slices.Index(ids, cmp.Or(a.TwinOf, a.ID)), slices.Index(ids, cmp.Or(b.TwinOf, b.ID))), cmp.Compare(a.Variant, b.Variant))
		}), nil
	}
	if thread, err := uuid.Parse(name); err == nil && orThread {
		// The founder is out of view, or has been removed.
		if members, err := c.Messages(ctx, store.Selection{Threads: []model.ID{thread}}); len(members) > 0 {
			return members[0], err
		}
		if m, err := threading.Successor(ctx, c, model.Founder(thread)); m != nil || err != nil {
			return m, err
		}
	}
	provided := store.Page{Filter: store.Filter{With: []string{index.Provided(name)}}, NewestFirst: true, Limit: 1, Bodies: !orThread, Attached: !orThread}
	if found, err = c.List(ctx, provided); len(found) > 0 || err != nil {
		return cmp.Or(found...), err
	}
	return nil, fmt.Errorf("%q: %w in collection %q; use an id from `skein search`, or another --collection", name, ErrNotFound, c.Name())
}
