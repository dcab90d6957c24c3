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

// Neighbours returns the stored messages that [Place] needs beside the given
// ones: all of each thread that they are in, or have a claim on, or that awaits
// them.
func Neighbours(ctx context.Context, r store.Reader, ns model.Namespace, messages []*model.Message) ([]*model.Message, error) {
	threads := idSet{}
	ids := idSet{}
	a := newAnchorer(ns)
	for _, m := range messages {
		threads.add(m.Thread)
		ids.add(a.anchors(m)...)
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
	found, err := membersOf(ctx, r, threads, nil, ids.list(), messages)
	if err != nil {
		return nil, err
	}
	// A root that loses its last reply returns to the talk around it, and an orphan
	// that loses its parent looks for another.
	_, roots := splitLines(ns, found)
	causes := model.ByID(messages)
	bereaved := slices.DeleteFunc(slices.Clone(found), func(m *model.Message) bool { return !isOrphan(m) || causes[m.Parent] == nil && m.Parent != model.None })
	if len(roots)+len(bereaved) == 0 {
		return found, nil
	}
	more, err := membersOf(ctx, r, idSet{}, threads, nearbySlots(ns, roots), bereaved)
	return append(found, more...), err
}

// membersOf adds to threads those of the anchors, and those that some messages meet in their
// topics. It returns the members of all that are not known already.
func membersOf(ctx context.Context, r store.Reader, threads, known idSet, anchors []model.ID, messages []*model.Message) ([]*model.Message, error) {
	anchored, err := StoredAnchors(ctx, r, anchors)
	if err == nil {
		err = topicThreads(ctx, r, messages, threads)
	}
	if err != nil {
		return nil, err
	}
	threads.add(slices.Collect(maps.Values(anchored))...)
	for thread := range known {
		delete(threads, thread)
	}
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
