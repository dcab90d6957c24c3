package threading

import (
	"github.com/skein/skein/internal/base/model"
)

// A Layout is what the store keeps about threads besides the messages' own edges.
type Layout struct {
	Threads      map[model.ID]model.Thread
	Placeholders map[model.ID]model.Placeholder
	// Anchors maps each anchor that is no stored message to its thread.
	Anchors map[model.ID]model.ID
	Topics  map[string]Topic
	// Openings maps each thread to the message that names it.
	Openings map[model.ID]*model.Message
}

// LayoutOf sums up whole threads of placed messages.
func LayoutOf(ns model.Namespace, messages []*model.Message) Layout {
	l := Layout{
		Threads: map[model.ID]model.Thread{}, Placeholders: map[model.ID]model.Placeholder{},
		Anchors: map[model.ID]model.ID{}, Topics: map[string]Topic{}, Openings: map[model.ID]*model.Message{},
	}
	a := newAnchorer(ns)
	for _, m := range messages {
		t := l.Threads[m.Thread]
		t.ID = m.Thread
		t.Count = t.Count + 1
		if opening := l.Openings[m.Thread]; opening == nil || model.OpeningFirst(m, opening) < 0 {
			l.Openings[m.Thread] = m
			t.Subject = m.Title()
		}
		if m.Date.After(t.Latest) {
			t.Latest = m.Date
		}
		l.Threads[m.Thread] = t
		if missing := m.MissingParent(); missing != "" {
			l.Placeholders[m.Parent] = model.Placeholder{ID: m.Parent, MessageID: missing}
		}
		if key := m.Claims.Topic; key != "" {
			if l.Topics[key] == nil {
				l.Topics[key] = Topic{}
			}
			l.Topics[key][m.Thread] = l.Topics[key][m.Thread] || isOrphan(m)
		}
		for _, anchor := range a.anchors(m) {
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
