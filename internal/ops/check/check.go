// Package check verifies a collection's invariants:
//
//   - Each message has the id that its key gives.
//   - Reply edges and threads are exactly those that the claims give.
//   - Each thread's summary, and each anchor, agrees with the messages.
//   - The index of memories has the statuses and entries that their records give.
//   - The vectors of threads and words have nothing of a message that is gone.
//   - The back end's own layout is whole.
package check

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/domain/threading"
	"github.com/skein/skein/internal/store"
)

const attempts = 3

// Collection returns a description of each broken invariant. Only the back end's inspection
// may take a lock, so a fault is reported only if nothing was written during the check.
func Collection(ctx context.Context, c store.Collection, progress func(done int)) ([]string, error) {
	for range attempts {
		before, err := c.State(ctx)
		if err != nil {
			return nil, err
		}
		faults, err := inspect(ctx, c, progress)
		if err != nil || len(faults) == 0 {
			return nil, err
		}
		after, err := c.State(ctx)
		if err != nil {
			return nil, err
		}
		if after.Revision == before.Revision {
			return faults, nil
		}
	}
	return nil, errors.New("the collection kept changing during the check; run it again when nothing is writing")
}

func inspect(ctx context.Context, c store.Collection, progress func(done int)) ([]string, error) {
	faults, err := c.Inspect(ctx)
	if err != nil {
		return nil, err
	}
	k := checker{Collection: c, ns: model.NamespaceOf(c.Name()), faults: faults, checked: map[model.ID]bool{}}
	done := 0
	for page, err := range store.Pages(ctx, c, store.Page{Limit: 1000}) {
		if err != nil {
			return nil, err
		}
		if err := k.threadsOf(ctx, page); err != nil {
			return nil, err
		}
		done += len(page)
		progress(done)
	}
	ofMemories, err := memory.Verify(ctx, c)
	if err != nil {
		return nil, err
	}
	ofVectors, err := verifyDerived(ctx, c)
	if err != nil {
		return nil, err
	}
	k.faults = slices.Concat(k.faults, ofMemories, ofVectors)
	slices.Sort(k.faults)
	return slices.Compact(k.faults), nil
}

type checker struct {
	store.Collection
	ns      model.Namespace
	checked map[model.ID]bool
	faults  []string
}

func (k *checker) faultf(format string, args ...any) {
	k.faults = append(k.faults, fmt.Sprintf(format, args...))
}

// threadsOf derives the threads of a page of messages afresh, and compares.
func (k *checker) threadsOf(ctx context.Context, page []*model.Message) error {
	var threads []model.ID
	for _, m := range page {
		if m.ID != k.idOf(m) {
			k.faultf("message %s: its key gives the id %s", m.ID, k.idOf(m))
		}
		if !k.checked[m.Thread] {
			k.checked[m.Thread] = true
			threads = append(threads, m.Thread)
		}
	}
	members, err := k.Messages(ctx, store.Selection{Threads: threads})
	if err != nil {
		return err
	}
	// If the graph is correct, the neighbours are just the members. Any other belongs in one of their threads.
	messages, err := threading.Neighbours(ctx, k, k.ns, members)
	if err != nil {
		return err
	}
	if err := k.compareLayout(ctx, threading.LayoutOf(k.ns, messages)); err != nil {
		return err
	}
	stored := make([]model.Placement, len(messages))
	for i, m := range messages {
		stored[i] = m.Placement
	}
	threading.Place(k.ns, messages)
	for i, m := range messages {
		if m.Thread != stored[i].Thread {
			k.faultf("message %s: it is in thread %s, and its claims give %s", m.ID, stored[i].Thread, m.Thread)
		} else if m.Placement != stored[i] {
			k.faultf("message %s: its reply edge is not the one that its claims give", m.ID)
		}
	}
	return nil
}

func (k *checker) idOf(m *model.Message) model.ID {
	if m.Variant != "" {
		return k.ns.Twin(m.Kind, m.MessageID, m.Variant)
	}
	return k.ns.Message(m.Kind, m.MessageID)
}

func (k *checker) compareLayout(ctx context.Context, want threading.Layout) error {
	threads, err := k.Threads(ctx, slices.Collect(maps.Keys(want.Threads)))
	if err != nil {
		return err
	}
	for _, t := range threads {
		if t != want.Threads[t.ID] {
			k.faultf("thread %s: its subject, count or date is not that of its messages", t.ID)
		}
	}
	anchors, err := threading.StoredAnchors(ctx, k, slices.Collect(maps.Keys(want.Anchors)))
	if err != nil {
		return err
	}
	for anchor, thread := range want.Anchors {
		if anchors[anchor] != thread {
			k.faultf("thread %s: a message that arrives for %s would not find it", thread, anchor)
		}
	}
	topics, err := threading.StoredTopics(ctx, k, slices.Collect(maps.Keys(want.Topics)))
	if err != nil {
		return err
	}
	for key, topic := range want.Topics {
		var storedTopic threading.Topic
		if topics[key] != nil {
			storedTopic = *topics[key]
		}
		for thread, hasOrphan := range topic {
			if stored, listed := storedTopic[thread]; !listed || stored != hasOrphan {
				k.faultf("thread %s: a reply without headers would not find it", thread)
			}
		}
	}
	return nil
}
