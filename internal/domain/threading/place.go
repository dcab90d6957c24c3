// Package threading derives reply edges and threads from messages' claims.
//
// The result depends on the set of messages alone, never on the order in which
// they came, and it is computed afresh for every thread that a change touches.
// That is why threads can split as well as merge. A subject alone never links.
package threading

import (
	"cmp"
	"slices"

	"github.com/skein/skein/internal/base/model"
)

// A Thread-Index is a root and then one block for each reply (MS-OXOMSG 2.2.1.3).
// These are their lengths in hex.
const (
	indexRoot  = 2 * 22
	indexBlock = 2 * 5
)

// Place sets the Placement of each message. The messages must be whole threads,
// together with every thread that any of them has a claim on. A message's
// present thread only decides which id a thread keeps.
func Place(ns model.Namespace, messages []*model.Message) {
	byID := model.ByID(messages)
	for _, m := range messages {
		if m.StandsIn {
			byID[m.TwinOf] = m
		}
	}
	adopted := adoptions(messages)
	for _, members := range components(ns, messages, adopted) {
		thread := threadID(members)
		byIndex := indexOwners(members)
		for _, m := range members {
			if quoted, ok := adopted[m]; ok {
				m.Placement = model.Placement{Parent: quoted.ID, ParentStored: true, Inferred: true}
			} else {
				m.Placement = parent(ns, m, byID, byIndex)
			}
			m.Thread = thread
		}
		breakCycles(members, byID)
	}
}

// An anchorer derives the id of each message once, however many replies refer to it.
type anchorer struct {
	ns  model.Namespace
	ids map[[2]string]model.ID
}

func newAnchorer(ns model.Namespace) anchorer { return anchorer{ns, map[[2]string]model.ID{}} }

func (a anchorer) message(kind, messageID string) model.ID {
	key := [2]string{kind, messageID}
	id, known := a.ids[key]
	if !known {
		id = a.ns.Message(kind, messageID)
		a.ids[key] = id
	}
	return id
}

// anchors returns the ids at which m joins other messages: those it refers to,
// stored or not, and its groups.
func (a anchorer) anchors(m *model.Message) []model.ID {
	anchors := make([]model.ID, 0, len(m.Claims.Parents)+len(m.Claims.Ancestors))
	if m.StandsIn {
		anchors = append(anchors, m.TwinOf)
	}
	for _, id := range slices.Concat(m.Claims.Parents, m.Claims.Ancestors, m.Inherited.Parents, m.Inherited.Ancestors) {
		anchors = append(anchors, a.message(m.Kind, id))
	}
	for _, group := range slices.Concat(m.Claims.Groups, m.Inherited.Groups) {
		anchors = append(anchors, a.ns.Group("provider:"+group))
	}
	for _, index := range slices.Concat(m.Claims.Indexes, m.Inherited.Indexes) {
		if len(index) >= indexRoot {
			anchors = append(anchors, a.ns.Group("index:"+index[:indexRoot]))
		}
	}
	return anchors
}

// components groups the messages that their anchors, their quotes or their talk connect, by union-find.
func components(ns model.Namespace, messages []*model.Message, adopted map[*model.Message]candidate) map[model.ID][]*model.Message {
	up := map[model.ID]model.ID{}
	root := func(id model.ID) model.ID {
		top := id
		for next, ok := up[top]; ok; next, ok = up[top] {
			top = next
		}
		for id != top {
			id, up[id] = up[id], top
		}
		return top
	}
	join := func(a, b model.ID) {
		a, b = root(a), root(b)
		if a != b {
			up[a] = b
		}
	}
	a := newAnchorer(ns)
	for _, m := range messages {
		for _, anchor := range a.anchors(m) {
			join(m.ID, anchor)
		}
	}
	for orphan, parent := range adopted {
		join(orphan.ID, parent.ID)
	}
	talk, _ := splitLines(ns, messages)
	for i := 1; i < len(talk); i++ {
		if continues(talk[i-1], talk[i]) {
			join(talk[i].ID, talk[i-1].ID)
		}
	}
	groups := map[model.ID][]*model.Message{}
	for _, m := range messages {
		top := root(m.ID)
		groups[top] = append(groups[top], m)
	}
	return groups
}

// threadID keeps the id that most members have, which moves the fewest. An id
// always stays with its founder, so the parts of a split cannot both take it.
func threadID(members []*model.Message) model.ID {
	size := map[model.ID]int{}
	for _, m := range members {
		size[m.Thread]++
	}
	founder := slices.MinFunc(members, func(a, b *model.Message) int {
		if c := cmp.Compare(size[model.ThreadOf(b.ID)], size[model.ThreadOf(a.ID)]); c != 0 {
			return c
		}
		return model.Chronological(a, b)
	})
	return model.ThreadOf(founder.ID)
}

// parent prefers a claimed parent that is stored, then a placeholder for one
// that is not, and only without any such claim looks at Thread-Index.
func parent(ns model.Namespace, m *model.Message, byID map[model.ID]*model.Message, byIndex map[string]*model.Message) model.Placement {
	for _, claimed := range m.Claims.Parents {
		if id := ns.Message(m.Kind, claimed); byID[id] != nil {
			return model.Placement{Parent: byID[id].ID, ParentStored: true}
		}
	}
	if len(m.Claims.Parents) > 0 {
		return model.Placement{Parent: ns.Message(m.Kind, m.Claims.Parents[0])}
	}
	for _, index := range m.Claims.Indexes {
		if len(index) < indexRoot+indexBlock {
			continue
		}
		if owner := byIndex[index[:len(index)-indexBlock]]; owner != nil {
			return model.Placement{Parent: owner.ID, ParentStored: true}
		}
	}
	return model.Placement{}
}

// indexOwners maps each Thread-Index to its message. Some clients copy the
// header into their replies, so one that answers nothing is the likelier owner.
func indexOwners(members []*model.Message) map[string]*model.Message {
	owners := map[string]*model.Message{}
	for _, m := range members {
		for _, index := range m.Claims.Indexes {
			other := owners[index]
			if other == nil || cmp.Or(cmp.Compare(len(m.Claims.Parents), len(other.Claims.Parents)), byKey(m, other)) < 0 {
				owners[index] = m
			}
		}
	}
	return owners
}

// breakCycles takes the parent from one message of each cycle.
func breakCycles(members []*model.Message, byID map[model.ID]*model.Message) {
	reachedFrom := make(map[*model.Message]*model.Message, len(members))
	for _, start := range members {
		m := start
		for m != nil && reachedFrom[m] == nil {
			reachedFrom[m] = start
			m = byID[m.Parent]
		}
		if m == nil || reachedFrom[m] != start {
			continue
		}
		weakest := m
		for next := byID[m.Parent]; next != m; next = byID[next.Parent] {
			if yields(next, weakest) {
				weakest = next
			}
		}
		weakest.Placement = model.Placement{Thread: weakest.Thread}
	}
}

// yields reports whether a's edge goes before b's does. A guess gives way to a header.
func yields(a, b *model.Message) bool {
	switch {
	case a.Inferred != b.Inferred:
		return a.Inferred
	case a.Inferred:
		return model.Chronological(a, b) < 0
	}
	return byKey(a, b) < 0
}

// byKey orders messages by what every copy of them shares, in every collection.
// Dates would not do, since copies can differ in them.
func byKey(a, b *model.Message) int {
	return cmp.Or(cmp.Compare(a.MessageID, b.MessageID), cmp.Compare(a.Variant, b.Variant))
}
