// Package threading derives reply edges and threads from the claims in messages.
//
// The result depends only on which messages there are, never on the order in which they came.
// Every thread that a change touches is computed again from its messages, so threads can split
// as well as merge. An equal subject alone never links two messages.
//
// Start reading at [Place], which has the rules and reads no store. [Plan] wraps it for a
// transaction: it loads the affected threads, places their messages, and writes the difference.
//
// Terms:
//   - A claim is what a message says about its place: In-Reply-To, References, Outlook's
//     Thread-Index, or a provider's thread id. See [model.Claims].
//   - An anchor is an id at which messages meet: that of a message which they name, stored or
//     not, or one that stands for a provider's thread. Messages that share an anchor share a thread.
//   - A placeholder stands for a parent that has not arrived.
//   - An orphan is a reply without reply headers. Its parent is inferred from what it quotes (orphans.go).
//   - A line is a chat message outside the provider's threads. Lines are grouped by time (chat.go).
//   - A thread's founder is the message from whose id the thread's id is derived.
package threading

import (
	"cmp"
	"slices"

	"github.com/skein/skein/internal/base/model"
)

// A Thread-Index is a root followed by one block for each reply (MS-OXOMSG 2.2.1.3).
// These are their lengths in hex digits.
const (
	indexRoot  = 2 * 22
	indexBlock = 2 * 5
)

// Place sets the Placement of each message. The messages must make up whole threads, and include
// every thread that any of them has a claim on; [Neighbours] loads those. The Placement that a
// message already has only decides which id its thread keeps.
func Place(ns model.Namespace, messages []*model.Message) {
	byID := model.ByID(messages)
	for _, m := range messages {
		if m.StandsIn {
			byID[m.TwinOf] = m // This twin receives the replies to its family's Message-ID.
		}
	}
	inferred := inferParents(messages)
	for _, members := range groupIntoThreads(ns, messages, inferred) {
		thread := threadID(members)
		byIndex := indexOwners(members)
		for _, m := range members {
			if quoted, ok := inferred[m]; ok {
				m.Placement = model.Placement{Parent: quoted.ID, ParentStored: true, Inferred: true}
			} else {
				m.Placement = claimedParent(ns, m, byID, byIndex)
			}
			m.Thread = thread
		}
		breakCycles(members, byID)
	}
}

// An anchorer returns the anchors of messages. It caches the ids that it derives, because
// the References of a long thread name the same messages many times.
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

// anchors returns the ids at which m joins other messages: those of the messages that it names,
// stored or not, and those of its provider's thread and its Thread-Index root.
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

// groupIntoThreads groups the messages that are connected by a shared anchor, by an inferred
// parent, or by following each other in a chat. The keys of the result mean nothing.
func groupIntoThreads(
	ns model.Namespace, messages []*model.Message, inferred map[*model.Message]candidate,
) map[model.ID][]*model.Message {
	sets := unionFind{}
	a := newAnchorer(ns)
	for _, m := range messages {
		for _, anchor := range a.anchors(m) {
			sets.join(m.ID, anchor)
		}
	}
	for orphan, parent := range inferred {
		sets.join(orphan.ID, parent.ID)
	}
	lines, _ := splitLines(ns, messages)
	for i := 1; i < len(lines); i++ {
		if continues(lines[i-1], lines[i]) {
			sets.join(lines[i].ID, lines[i-1].ID)
		}
	}
	groups := map[model.ID][]*model.Message{}
	for _, m := range messages {
		root := sets.root(m.ID)
		groups[root] = append(groups[root], m)
	}
	return groups
}

// A unionFind keeps disjoint sets of ids. It maps each id to another of its set, except the set's root.
type unionFind map[model.ID]model.ID

func (u unionFind) root(id model.ID) model.ID {
	root := id
	for next, ok := u[root]; ok; next, ok = u[root] {
		root = next
	}
	for id != root { // Shorten the path for the next call.
		next := u[id]
		u[id] = root
		id = next
	}
	return root
}

func (u unionFind) join(a, b model.ID) {
	a = u.root(a)
	b = u.root(b)
	if a != b {
		u[a] = b
	}
}

// threadID chooses a thread's id. It keeps the id that most members already have, so that a merge
// moves the fewest messages, and a new thread is founded by its earliest message. Only the group
// with the founder can keep an id, so the two halves of a split never get the same one.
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

// claimedParent returns the parent that m's headers name: a stored message if there is one, and
// otherwise a placeholder. Thread-Index counts only if m has no other reply header.
func claimedParent(
	ns model.Namespace, m *model.Message, byID map[model.ID]*model.Message, byIndex map[string]*model.Message,
) model.Placement {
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
		parentIndex := index[:len(index)-indexBlock]
		if owner := byIndex[parentIndex]; owner != nil {
			return model.Placement{Parent: owner.ID, ParentStored: true}
		}
	}
	return model.Placement{}
}

// indexOwners maps each Thread-Index to its message. Some clients copy the header unchanged into
// their replies, so of two messages with one index, the one that is not a reply owns it.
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

// breakCycles removes one reply edge from each cycle, so that the replies form a forest.
// It walks up from each message; a walk that meets its own path has found a cycle.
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
			if hasWeakerEdge(next, weakest) {
				weakest = next
			}
		}
		weakest.Placement = model.Placement{Thread: weakest.Thread}
	}
}

// hasWeakerEdge reports whether a's reply edge should be cut rather than b's. An inferred edge
// is weaker than one from a header, and of two inferred edges the earlier message's is weaker.
func hasWeakerEdge(a, b *model.Message) bool {
	switch {
	case a.Inferred != b.Inferred:
		return a.Inferred
	case a.Inferred:
		return model.Chronological(a, b) < 0
	}
	return byKey(a, b) < 0
}

// byKey orders messages by Message-ID and variant, which are the same in every copy and every
// collection. Dates are not: two copies of one mail can have different ones.
func byKey(a, b *model.Message) int {
	return cmp.Or(cmp.Compare(a.MessageID, b.MessageID), cmp.Compare(a.Variant, b.Variant))
}
