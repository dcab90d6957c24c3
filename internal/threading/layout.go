package threading

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/store"
)

// A Layout is what the store keeps about threads besides the messages' own edges.
type Layout struct {
	Threads      map[model.ID]model.Thread
	Placeholders map[model.ID]model.Placeholder
	// Anchors maps each anchor that is no stored message to its thread.
	Anchors map[model.ID]model.ID
	// Openings maps each thread to its earliest message.
	Openings map[model.ID]*model.Message
}

// LayoutOf sums up whole threads of placed messages.
func LayoutOf(ns model.Namespace, messages []*model.Message) Layout {
	l := Layout{
		Threads: map[model.ID]model.Thread{}, Placeholders: map[model.ID]model.Placeholder{},
		Anchors: map[model.ID]model.ID{}, Openings: map[model.ID]*model.Message{},
	}
	for _, m := range messages {
		t := l.Threads[m.Thread]
		t.ID, t.Count = m.Thread, t.Count+1
		if opening := l.Openings[m.Thread]; opening == nil || model.Chronological(m, opening) < 0 {
			l.Openings[m.Thread], t.Subject = m, m.Title()
		}
		if m.Date.After(t.Latest) {
			t.Latest = m.Date
		}
		l.Threads[m.Thread] = t
		if missing := m.MissingParent(); missing != "" {
			l.Placeholders[m.Parent] = model.Placeholder{ID: m.Parent, MessageID: missing}
		}
		for _, anchor := range Anchors(ns, m) {
			l.Anchors[anchor] = m.Thread
		}
	}
	for _, m := range messages {
		delete(l.Anchors, m.ID)
	}
	talk, _ := splitLines(ns, messages)
	for _, m := range talk {
		l.Anchors[slot(ns, m, 0)] = m.Thread
	}
	return l
}

// diffLayouts adds to c what turns the layout before into the layout after.
func diffLayouts(c *model.Changeset, before, after Layout) {
	diff(before.Threads, after.Threads,
		func(_ model.ID, t model.Thread) { c.Threads = append(c.Threads, t) },
		func(id model.ID) { c.DropThreads = append(c.DropThreads, id) })
	diff(before.Placeholders, after.Placeholders,
		func(_ model.ID, p model.Placeholder) { c.Placeholders = append(c.Placeholders, p) },
		func(id model.ID) { c.DropPlaceholders = append(c.DropPlaceholders, id) })
	anchor := func(id model.ID, value []byte) {
		c.Records = append(c.Records, model.Record{Kind: model.AnchorRecord, Key: id.String(), Value: value})
	}
	diff(before.Anchors, after.Anchors,
		func(id, thread model.ID) { anchor(id, []byte(thread.String())) },
		func(id model.ID) { anchor(id, nil) })
}

func diff[V comparable](before, after map[model.ID]V, set func(model.ID, V), drop func(model.ID)) {
	for id, value := range after {
		if old, ok := before[id]; !ok || old != value {
			set(id, value)
		}
	}
	for id := range before {
		if _, ok := after[id]; !ok {
			drop(id)
		}
	}
}

// Neighbours returns the stored messages that [Place] needs beside the given
// ones: all of each thread that they are in, or have a claim on, or that awaits
// them.
func Neighbours(ctx context.Context, r store.Reader, ns model.Namespace, messages []*model.Message) ([]*model.Message, error) {
	threads, ids := idSet{}, idSet{}
	for _, m := range messages {
		threads.add(m.Thread)
		ids.add(Anchors(ns, m)...)
	}
	for _, m := range messages {
		delete(ids, m.ID) // Its thread, if it has one, is known.
	}
	claimed, err := r.Messages(ctx, store.Selection{IDs: ids.list()})
	if err != nil {
		return nil, err
	}
	for _, m := range claimed {
		threads.add(m.Thread)
		delete(ids, m.ID)
	}
	for _, m := range messages {
		if m.Thread == model.None {
			ids.add(m.ID)
		}
	}
	ids.add(nearbySlots(ns, messages)...)
	found, err := membersOf(ctx, r, threads, ids.list(), nil)
	// A root that loses its last reply returns to the talk around it.
	if _, roots := splitLines(ns, found); err == nil && len(roots) > 0 {
		talk, err := membersOf(ctx, r, idSet{}, nearbySlots(ns, roots), threads)
		return append(found, talk...), err
	}
	return found, err
}

// membersOf adds the anchors' threads to threads, unless they are known already,
// and returns the messages of them all.
func membersOf(ctx context.Context, r store.Reader, threads idSet, anchors []model.ID, known idSet) ([]*model.Message, error) {
	anchored, err := StoredAnchors(ctx, r, anchors)
	if err != nil {
		return nil, err
	}
	for _, thread := range anchored {
		if _, loaded := known[thread]; !loaded {
			threads.add(thread)
		}
	}
	return r.Messages(ctx, store.Selection{Threads: threads.list()})
}

// StoredAnchors returns the thread of each of the anchors that has a record.
func StoredAnchors(ctx context.Context, r store.Reader, anchors []model.ID) (map[model.ID]model.ID, error) {
	records, err := r.Records(ctx, store.RecordQuery{Kind: model.AnchorRecord, Keys: uuid.UUIDs(anchors).Strings()})
	if err != nil {
		return nil, err
	}
	threads := make(map[model.ID]model.ID, len(records))
	for _, record := range records {
		anchor, err := uuid.Parse(record.Key)
		if err == nil {
			threads[anchor], err = uuid.ParseBytes(record.Value)
		}
		if err != nil {
			return nil, fmt.Errorf("read anchor %s: %w", record.Key, err)
		}
	}
	return threads, nil
}

type idSet map[model.ID]struct{}

func (s idSet) add(ids ...model.ID) {
	for _, id := range ids {
		if id != model.None {
			s[id] = struct{}{}
		}
	}
}

func (s idSet) list() []model.ID { return slices.SortedFunc(maps.Keys(s), model.CompareIDs) }
