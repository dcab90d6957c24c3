package threading

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/analysis"
	"github.com/skein/skein/internal/text/fingerprint"
)

// An orphan is a reply that has lost its headers. Its parent is the mail that it quotes first,
// among those of its subject, its people and its time. That is the best of a set, with no margin
// over the rest, so it comes out the same among any of them that include it.
const (
	longestSilence = 180 * 24 * time.Hour
	// clockError is how much later than its reply a parent may be dated.
	clockError = 24 * time.Hour
)

// Describe gives a mail the claims by which an orphan finds it, or it finds its parent.
func Describe(m *model.Message) {
	topic := strings.Join(strings.Fields(strings.ToLower(analysis.Topic(m.Subject))), "")
	if m.Kind != model.Email || m.Bulk || topic == "" || m.Date.IsZero() {
		return
	}
	m.Claims.Topic = model.Digest(topic)[:16]
	if !namesParent(m) {
		m.Claims.Quote = fingerprint.Quote(m)
	}
}

func namesParent(m *model.Message) bool {
	return len(m.Claims.Parents) > 0 || slices.ContainsFunc(m.Claims.Indexes, func(index string) bool { return len(index) > indexRoot })
}

func isOrphan(m *model.Message) bool { return m.Claims.Quote != "" && !namesParent(m) }

// adoptions returns the parent of each orphan that has one.
func adoptions(messages []*model.Message) map[*model.Message]candidate {
	quotes := map[string]fingerprint.Quotes{} // by topic
	for i, m := range messages {
		if !isOrphan(m) {
			continue
		}
		if quotes[m.Claims.Topic] == nil {
			quotes[m.Claims.Topic] = fingerprint.Quotes{}
		}
		quotes[m.Claims.Topic].Add(i, m.Claims.Quote)
	}
	parents := map[*model.Message]candidate{}
	for _, m := range messages {
		if quotes[m.Claims.Topic] == nil {
			continue
		}
		for i, overlap := range quotes[m.Claims.Topic].Of(fingerprint.Parse(&m.Provenance)) {
			orphan := messages[i]
			c := candidate{m, overlap}
			if best, found := parents[orphan]; mayAnswer(orphan, m) && (!found || c.beats(best, orphan.Date)) {
				parents[orphan] = c
			}
		}
	}
	return parents
}

// A candidate is a mail that an orphan quotes.
type candidate struct {
	*model.Message
	fingerprint.Overlap
}

// beats tells apart mails that open alike, as a form's do, by how much of each is quoted.
// Among equals the parent is the last one before the reply.
func (c candidate) beats(other candidate, replied time.Time) bool {
	lateness := func(c candidate) time.Duration { return max(0, c.Date.Sub(replied)) }
	return cmp.Or(
		cmp.Compare(c.At, other.At), cmp.Compare(other.Runs, c.Runs),
		cmp.Compare(lateness(c), lateness(other)), model.Chronological(other.Message, c.Message),
	) < 0
}

func mayAnswer(reply, m *model.Message) bool {
	if since := reply.Date.Sub(m.Date); reply.MessageID == m.MessageID || since < -clockError || since > longestSilence {
		return false
	}
	// An archive may have kept no recipients, and a list stands for all of its own.
	theirs := m.Everyone()
	ours := reply.Everyone()
	if len(theirs) == 1 || len(ours) == 1 || m.List != "" && m.List == reply.List {
		return true
	}
	has := func(people []model.Address, who model.Address) bool {
		return who.Address != "" && slices.ContainsFunc(people, func(a model.Address) bool { return a.Address == who.Address })
	}
	return has(ours[1:], m.From) || has(theirs[1:], reply.From) || slices.ContainsFunc(ours[1:], func(a model.Address) bool { return has(theirs[1:], a) })
}

// A Topic holds the threads that have mail of one subject, and whether an orphan is among that.
type Topic map[model.ID]bool

// topicThreads adds the threads in which the orphans among the messages may find their parents,
// and those whose orphans may find theirs among the messages.
func topicThreads(ctx context.Context, r store.Reader, messages []*model.Message, threads idSet) error {
	searching := map[string]bool{}
	for _, m := range messages {
		if topic := m.Claims.Topic; topic != "" {
			searching[topic] = searching[topic] || isOrphan(m)
		}
	}
	topics, err := StoredTopics(ctx, r, slices.Collect(maps.Keys(searching)))
	for key, topic := range topics {
		for thread, hasOrphan := range *topic {
			if hasOrphan || searching[key] {
				threads.add(thread)
			}
		}
	}
	return err
}

// StoredTopics returns those of the topics that have a record.
func StoredTopics(ctx context.Context, r store.Reader, keys []string) (map[string]*Topic, error) {
	return store.GetAll[Topic](ctx, r, model.TopicRecord, keys...)
}

// diffTopics adds to c what turns some threads' part in the topics from before into after.
func diffTopics(ctx context.Context, r store.Reader, c *model.Changeset, before, after map[string]Topic) error {
	keys := model.Union(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	keys = slices.DeleteFunc(keys, func(key string) bool { return maps.Equal(before[key], after[key]) })
	stored, err := StoredTopics(ctx, r, keys)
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
	return err
}
