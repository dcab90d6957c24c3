package threading

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// A Topic lists the threads that have mail with one subject. The value is true if some of that
// mail is an orphan. It is the index by which orphans and their parents find each other.
type Topic map[model.ID]bool

// addTopicThreads adds the threads in which an orphan among the messages may find its parent,
// and those with an orphan whose parent may be among the messages.
func addTopicThreads(ctx context.Context, r store.Reader, threads idSet, messages []*model.Message) error {
	bringsOrphan := map[string]bool{} // by topic
	for _, m := range messages {
		if topic := m.Claims.Topic; topic != "" {
			bringsOrphan[topic] = bringsOrphan[topic] || isOrphan(m)
		}
	}
	topics, err := StoredTopics(ctx, r, slices.Collect(maps.Keys(bringsOrphan)))
	if err != nil {
		return err
	}
	for key, topic := range topics {
		for thread, hasOrphan := range *topic {
			if hasOrphan || bringsOrphan[key] {
				threads.add(thread)
			}
		}
	}
	return nil
}

// StoredTopics returns those of the topics that have a record.
func StoredTopics(ctx context.Context, r store.Reader, keys []string) (map[string]*Topic, error) {
	return store.GetAll[Topic](ctx, r, model.TopicRecord, keys...)
}

// diffTopics adds to c the topic records that change from before to after. Those two have only
// the threads that were loaded, so the other threads in each record are kept.
func diffTopics(ctx context.Context, r store.Reader, c *model.Changeset, before, after map[string]Topic) error {
	keys := model.Union(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	keys = slices.DeleteFunc(keys, func(key string) bool { return maps.Equal(before[key], after[key]) })
	stored, err := StoredTopics(ctx, r, keys)
	if err != nil {
		return err
	}
	for _, key := range keys {
		topic := *cmp.Or(stored[key], &Topic{})
		for thread := range before[key] {
			delete(topic, thread)
		}
		maps.Copy(topic, after[key])
		if len(topic) > 0 {
			c.Records = append(c.Records, model.JSONRecord(model.TopicRecord, key, topic))
		} else {
			c.Records = append(c.Records, model.Record{Kind: model.TopicRecord, Key: key})
		}
	}
	return nil
}
