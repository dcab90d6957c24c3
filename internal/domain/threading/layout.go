package threading

import (
	"github.com/skein/skein/internal/base/model"
)

// A Layout is what the store keeps about some threads, apart from the edges of their messages.
type Layout struct {
	Threads      map[model.ID]model.Thread
	Placeholders map[model.ID]model.Placeholder
	// Anchors maps each anchor that is not a stored message to its thread.
	Anchors map[model.ID]model.ID
	// Topics is keyed by the hash of a subject.
	Topics map[string]Topic
	// Openings maps each thread to the message that gives it its subject.
	Openings map[model.ID]*model.Message
}

// LayoutOf returns the layout of some messages. They must be placed, and make up whole threads.
func LayoutOf(ns model.Namespace, messages []*model.Message) Layout {
	l := Layout{
		Threads:      map[model.ID]model.Thread{},
		Placeholders: map[model.ID]model.Placeholder{},
		Anchors:      map[model.ID]model.ID{},
		Topics:       map[string]Topic{},
		Openings:     map[model.ID]*model.Message{},
	}
	a := newAnchorer(ns)
	for _, m := range messages {
		l.addToThread(m)
		l.addToTopic(m)
		if missing := m.MissingParent(); missing != "" {
			l.Placeholders[m.Parent] = model.Placeholder{ID: m.Parent, MessageID: missing}
		}
		for _, anchor := range a.anchors(m) {
			l.Anchors[anchor] = m.Thread
		}
	}
	for _, m := range messages {
		delete(l.Anchors, m.ID) // A stored message knows its thread, and needs no record.
	}
	lines, _ := splitLines(ns, messages)
	for _, m := range lines {
		l.Anchors[slot(ns, m, 0)] = m.Thread
	}
	return l
}

func (l Layout) addToThread(m *model.Message) {
	t := l.Threads[m.Thread]
	t.ID = m.Thread
	t.Count++
	if opening := l.Openings[m.Thread]; opening == nil || model.OpeningFirst(m, opening) < 0 {
		l.Openings[m.Thread] = m
		t.Subject = m.Title()
	}
	if m.Date.After(t.Latest) {
		t.Latest = m.Date
	}
	l.Threads[m.Thread] = t
}

func (l Layout) addToTopic(m *model.Message) {
	key := m.Claims.Topic
	if key == "" {
		return
	}
	if l.Topics[key] == nil {
		l.Topics[key] = Topic{}
	}
	l.Topics[key][m.Thread] = l.Topics[key][m.Thread] || isOrphan(m)
}

// diffLayouts adds to c the changes of threads, placeholders and anchors from one layout to the next.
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

// diff calls set for each entry that is new or changed in after, and drop for each that is gone.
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
