package store

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/model"
)

// This file says how the change feed is stored, extended and pruned. Package feed reads it.

const (
	// FeedRetention is how long the feed keeps a change that no follower is waiting for.
	FeedRetention = 30 * 24 * time.Hour
	// FollowerRetention is how long it keeps a change that some follower has yet to take.
	FollowerRetention = 180 * 24 * time.Hour

	// FeedTagBytes is the length of a [FeedPosition]'s tag.
	FeedTagBytes = 8

	// changesPerEntry bounds a record's size. A commit with more changes writes several entries.
	changesPerEntry = 250
	// entriesPerPruning bounds what one transaction prunes.
	entriesPerPruning = 100
	// pruningInterval is how often a commit looks for entries to prune.
	pruningInterval = 24 * time.Hour

	// feedHeadKey sorts after the key of every entry.
	feedHeadKey = "head"
	// unloggedTag marks the start of a feed whose collection had content before its first entry.
	unloggedTag = "unlogged"
)

// A FeedPosition is the place just after one change.
type FeedPosition struct {
	// Seq numbers a collection's changes from 1, without gaps.
	Seq int64 `json:"seq"`
	// Tag is that of the change's entry. It tells this feed from one that has reached the same number with
	// other changes: another store's, or this one's after its file was replaced by an older copy.
	Tag string `json:"tag,omitempty"`
}

// A FeedEntry holds consecutive changes of one commit. Its key is the number of the last of them.
type FeedEntry struct {
	// After is the end of the entry before. It is zero in the first entry of a collection that was empty until then.
	After   FeedPosition   `json:"after"`
	Tag     string         `json:"tag"`
	Time    time.Time      `json:"time"`
	Changes []model.Change `json:"changes"`
}

// End returns the position after the entry's last change.
func (e *FeedEntry) End() FeedPosition {
	return FeedPosition{Seq: e.After.Seq + int64(len(e.Changes)), Tag: e.Tag}
}

func feedKey(seq int64) string { return fmt.Sprintf("%016d", seq) }

type feedHead struct {
	FeedPosition
	// NextPruning is the time from which a commit prunes the feed, so that a store without a daemon stays bounded too.
	NextPruning time.Time `json:"next_pruning"`
}

// FeedEnd returns the position after a collection's latest change. Its Seq is 0 before the first change,
// and it is the zero position only if the collection is also empty.
func FeedEnd(ctx context.Context, r Reader) (FeedPosition, error) {
	head, err := readFeedHead(ctx, r)
	if err != nil {
		return FeedPosition{}, err
	}
	return head.FeedPosition, nil
}

func readFeedHead(ctx context.Context, r Reader) (feedHead, error) {
	head, err := Get[feedHead](ctx, r, model.FeedRecord, feedHeadKey)
	if err != nil || head.Seq > 0 {
		return head, err
	}
	empty, err := IsEmpty(ctx, r)
	if err != nil {
		return head, err
	}
	if !empty {
		head.Tag = unloggedTag
	}
	return head, nil
}

// IsEmpty reports whether a collection has no message, held or not, and no memory.
func IsEmpty(ctx context.Context, r Reader) (bool, error) {
	state, err := r.State(ctx)
	if err != nil || state.Messages > 0 {
		return false, err
	}
	for _, kind := range []model.RecordKind{model.HeldRecord, model.MemoryRecord} {
		records, err := r.Records(ctx, RecordQuery{Kind: kind, Scan: true, Limit: 1})
		if err != nil || len(records) > 0 {
			return false, err
		}
	}
	return true, nil
}

// FeedEntries returns, in order, up to limit of the stored entries that have a change after number seq.
func FeedEntries(ctx context.Context, r Reader, seq int64, limit int) ([]FeedEntry, error) {
	records, err := r.Records(ctx, RecordQuery{Kind: model.FeedRecord, Scan: true, After: feedKey(seq), Limit: limit})
	if err != nil {
		return nil, err
	}
	var entries []FeedEntry
	for _, record := range records {
		if record.Key == feedHeadKey {
			break
		}
		var e FeedEntry
		if err := json.Unmarshal(record.Value, &e); err != nil {
			return nil, fmt.Errorf("read entry %s of the change feed: %w", record.Key, err)
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// extendFeed returns the records that add changes to the feed, and that prune it if that is due.
func extendFeed(ctx context.Context, r Reader, changes []model.Change) ([]model.Record, error) {
	if len(changes) == 0 {
		return nil, nil
	}
	head, err := readFeedHead(ctx, r)
	if err != nil {
		return nil, err
	}
	now := model.Now()
	var records []model.Record
	if !now.Before(head.NextPruning) {
		records, err = expiredEntries(ctx, r, now)
		if err != nil {
			return nil, err
		}
		if len(records) < entriesPerPruning {
			head.NextPruning = now.Add(pruningInterval)
		}
	}
	for part := range slices.Chunk(changes, changesPerEntry) {
		entry := FeedEntry{After: head.FeedPosition, Tag: rand.Text()[:FeedTagBytes], Time: now, Changes: part}
		head.FeedPosition = entry.End()
		records = append(records, model.JSONRecord(model.FeedRecord, feedKey(head.Seq), entry))
	}
	return append(records, model.JSONRecord(model.FeedRecord, feedHeadKey, head)), nil
}

// FollowerState is the value of a [model.FollowerRecord].
type FollowerState struct {
	// Cursor is in the form that package feed gives out.
	Cursor string `json:"cursor"`
	// Seq is the number of the last change that the follower no longer needs.
	Seq int64 `json:"seq"`
	// Reconciles says that the follower can start again by itself if its cursor is no longer valid.
	Reconciles bool `json:"reconciles,omitempty"`
}

// expiredEntries returns the deletions of the oldest entries, as far as those are past their retention.
func expiredEntries(ctx context.Context, r Reader, now time.Time) ([]model.Record, error) {
	oldest, err := FeedEntries(ctx, r, 0, 1)
	if err != nil || len(oldest) == 0 || now.Sub(oldest[0].Time) < FeedRetention {
		return nil, err
	}
	followers, err := Scan[FollowerState](ctx, r, model.FollowerRecord, "")
	if err != nil {
		return nil, err
	}
	entries, err := FeedEntries(ctx, r, 0, entriesPerPruning)
	if err != nil {
		return nil, err
	}
	var deletions []model.Record
	for _, e := range entries {
		retention := FeedRetention
		if slices.ContainsFunc(followers, func(f FollowerState) bool { return f.Seq < e.End().Seq }) {
			retention = FollowerRetention
		}
		if now.Sub(e.Time) < retention {
			break
		}
		deletions = append(deletions, model.Record{Kind: model.FeedRecord, Key: feedKey(e.End().Seq)})
	}
	return deletions, nil
}

// PruneFeed deletes the entries that are past their retention. It takes no lock if there are none.
// Commits prune the feed too, so this only matters for a collection that nobody writes to.
func PruneFeed(ctx context.Context, c Collection) error {
	for {
		expired, err := expiredEntries(ctx, c, model.Now())
		if err != nil || len(expired) == 0 {
			return err
		}
		err = c.Update(ctx, func(ctx context.Context, r Reader) (*model.Changeset, error) {
			deletions, err := expiredEntries(ctx, r, model.Now()) // A follower may have started meanwhile.
			return &model.Changeset{Records: deletions}, err
		})
		if err != nil {
			return fmt.Errorf("prune the change feed: %w", err)
		}
	}
}
