package lookup

import (
	"context"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// A Latest is the last message of a thread, with its body.
type Latest struct {
	*model.Message
	// Members are all of the thread's messages, this one included. The others have no bodies.
	Members []*model.Message
}

// CompareByDate compares messages by date, oldest first. As in [Recent], a date in the future counts as the oldest.
func CompareByDate(a, b *model.Message) int { return store.NewHorizon().Compare(a, b) }

// Recent returns the latest message of each of up to limit threads, newest first,
// beginning after resume if that is not nil. A date in the future counts as the oldest.
func Recent(ctx context.Context, c store.View, resume *model.Message, limit int) ([]Latest, error) {
	var recent []Latest
	seen := map[model.ID]bool{}
	horizon := store.NewHorizon()
	for page, err := range horizon.Latest(ctx, c, store.Page{Resume: resume, Limit: 3 * limit}) {
		if err != nil {
			return nil, err
		}
		var threads []model.ID
		for _, m := range page {
			if !seen[m.Thread] {
				seen[m.Thread] = true
				threads = append(threads, m.Thread)
			}
		}
		members, err := Members(ctx, c, threads)
		if err != nil {
			return nil, err
		}
		for _, m := range page {
			// A thread is listed at its latest message. If that is not m, it came earlier.
			all := members[m.Thread]
			if len(all) == 0 {
				continue
			}
			latest := slices.MaxFunc(all, horizon.Compare)
			if latest.ID == m.ID {
				recent = append(recent, Latest{Message: latest, Members: all})
			}
		}
		if len(recent) >= limit {
			break
		}
	}
	recent = recent[:min(len(recent), limit)]
	messages := make([]*model.Message, len(recent))
	for i, l := range recent {
		messages[i] = l.Message
	}
	if err := LoadBodies(ctx, c, messages); err != nil {
		return nil, err
	}
	return recent, nil
}

// Members returns the messages of each thread, oldest first, without their bodies.
func Members(ctx context.Context, c store.View, threads []model.ID) (map[model.ID][]*model.Message, error) {
	messages, err := c.Messages(ctx, store.Selection{Threads: threads})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(messages, model.Chronological)
	members := map[model.ID][]*model.Message{}
	for _, m := range messages {
		members[m.Thread] = append(members[m.Thread], m)
	}
	return members, nil
}

// LoadBodies reads the text of messages that were loaded without it.
func LoadBodies(ctx context.Context, c store.View, messages []*model.Message) error {
	selection := store.Selection{Bodies: true}
	for _, m := range messages {
		selection.IDs = append(selection.IDs, m.ID)
	}
	found, err := c.Messages(ctx, selection)
	if err != nil {
		return err
	}
	whole := model.ByID(found)
	for _, m := range messages {
		if w := whole[m.ID]; w != nil {
			m.Body = w.Body
		}
	}
	return nil
}
