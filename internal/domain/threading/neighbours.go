package threading

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// Neighbours returns the stored messages that [Place] needs in addition to the given ones. Those
// are all members of each thread that a given message is in, has a claim on, or is claimed by.
func Neighbours(ctx context.Context, r store.Reader, ns model.Namespace, messages []*model.Message) ([]*model.Message, error) {
	threads, anchors, err := followClaims(ctx, r, ns, messages)
	if err != nil {
		return nil, err
	}
	for _, m := range messages {
		if m.Thread == model.None {
			anchors.add(m.ID) // Replies to a new message may have arrived before it.
		}
	}
	anchors.add(nearbySlots(ns, messages)...)
	if err := addThreads(ctx, r, threads, anchors.list(), messages); err != nil {
		return nil, err
	}
	found, err := membersOf(ctx, r, threads)
	if err != nil {
		return nil, err
	}

	// Two kinds of message in those threads may now move to yet another thread. The root of a
	// chat thread that loses its last reply joins the conversation around it, and an orphan that
	// loses its parent looks for a new one.
	_, roots := splitLines(ns, found)
	further := idSet{}
	if err := addThreads(ctx, r, further, nearbySlots(ns, roots), unsettledOrphans(found, messages)); err != nil {
		return nil, err
	}
	for thread := range threads {
		delete(further, thread)
	}
	more, err := membersOf(ctx, r, further)
	if err != nil {
		return nil, err
	}
	return append(found, more...), nil
}

// followClaims returns the threads of the messages and of the stored messages that they name.
// It also returns their other anchors, which are not stored messages.
func followClaims(
	ctx context.Context, r store.Reader, ns model.Namespace, messages []*model.Message,
) (threads, anchors idSet, err error) {
	threads = idSet{}
	anchors = idSet{}
	a := newAnchorer(ns)
	for _, m := range messages {
		threads.add(m.Thread)
		anchors.add(a.anchors(m)...)
	}
	for _, m := range messages {
		delete(anchors, m.ID) // Its thread, if it has one, was added above.
	}
	claimed, err := r.Messages(ctx, store.Selection{IDs: anchors.list()})
	if err != nil {
		return nil, nil, err
	}
	for _, m := range claimed {
		threads.add(m.Thread)
		delete(anchors, m.ID)
	}
	return threads, anchors, nil
}

// unsettledOrphans returns the orphans among found that have no parent, or whose parent is changing.
func unsettledOrphans(found, changing []*model.Message) (orphans []*model.Message) {
	byID := model.ByID(changing)
	for _, m := range found {
		if isOrphan(m) && (m.Parent == model.None || byID[m.Parent] != nil) {
			orphans = append(orphans, m)
		}
	}
	return orphans
}

// addThreads adds to threads those that the anchors lead to, and those that the messages may join by a quote.
func addThreads(ctx context.Context, r store.Reader, threads idSet, anchors []model.ID, messages []*model.Message) error {
	anchored, err := StoredAnchors(ctx, r, anchors)
	if err != nil {
		return err
	}
	for _, thread := range anchored {
		threads.add(thread)
	}
	return addTopicThreads(ctx, r, threads, messages)
}

func membersOf(ctx context.Context, r store.Reader, threads idSet) ([]*model.Message, error) {
	if len(threads) == 0 {
		return nil, nil
	}
	return r.Messages(ctx, store.Selection{Threads: threads.list()})
}

// StoredAnchors returns the thread of each of the anchors that has a record.
func StoredAnchors(ctx context.Context, r store.Reader, anchors []model.ID) (map[model.ID]model.ID, error) {
	if len(anchors) == 0 {
		return nil, nil
	}
	records, err := r.Records(ctx, store.RecordQuery{Kind: model.AnchorRecord, Keys: uuid.UUIDs(anchors).Strings()})
	if err != nil {
		return nil, err
	}
	threads := make(map[model.ID]model.ID, len(records))
	for _, record := range records {
		anchor, err := uuid.Parse(record.Key)
		if err != nil {
			return nil, fmt.Errorf("read anchor %s: %w", record.Key, err)
		}
		thread, err := uuid.ParseBytes(record.Value)
		if err != nil {
			return nil, fmt.Errorf("read the thread of anchor %s: %w", record.Key, err)
		}
		threads[anchor] = thread
	}
	return threads, nil
}

// An idSet is a set of ids that never has [model.None].
type idSet map[model.ID]struct{}

func (s idSet) add(ids ...model.ID) {
	for _, id := range ids {
		if id != model.None {
			s[id] = struct{}{}
		}
	}
}

func (s idSet) list() []model.ID { return slices.SortedFunc(maps.Keys(s), model.CompareIDs) }
