package brief

import (
	"cmp"
	"context"
	"net/mail"
	"slices"
	"strings"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/service"
)

// How much of each kind a context gathers, over all of its pages.
const (
	contextMatches = 12
	// leadingMatches go ahead of the threads with the same person.
	leadingMatches    = 3
	earlierInThread   = 3
	laterInThread     = 2
	samePersonThreads = 3
	// minContextBytes prefers a few whole passages to many beginnings.
	minContextBytes = 280
	// questionBytes is how much of a message serves as the question.
	questionBytes = 1000
)

// A Topic is what an agent wants context for: a question, a message that it is about to answer, or both.
type Topic struct {
	Question string
	// MessageID names the message if it is stored. Otherwise Text and From give it.
	MessageID, Text, From string
}

// Context gathers what an agent should know before it answers, the most useful first:
//
//  1. the pinned rules, and the memories that match
//  2. the messages before and after the one to answer
//  3. the best matches, each with the later replies that may overturn it
//  4. other recent threads with the same person
//  5. the remaining matches
func Context(ctx context.Context, s *service.Session, r Request, topic Topic) (*Answer, error) {
	return compose(ctx, s, "context", r, func(reads *service.Session) (*material, error) {
		b := &contextBuilder{reads: reads, request: r, listed: map[model.ID]bool{}, threads: map[model.ID]bool{}}
		q, err := b.start(ctx, topic)
		if err != nil {
			return nil, err
		}
		found, err := reads.Search(ctx, r.upTo(contextMatches), q)
		if err != nil {
			return nil, err
		}
		if err := b.addResults(ctx, found.Results); err != nil {
			return nil, err
		}
		rules, err := reads.Pinned(ctx)
		if err != nil {
			return nil, err
		}
		memories := slices.DeleteFunc(found.Memories, func(m memory.Memory) bool { return m.Pinned })
		items := slices.Concat(memoryItems("pinned rule", rules), memoryItems("memory", memories), b.items)
		m, err := fromCursor(items, r.Cursor, len(items), minContextBytes)
		if err != nil {
			return nil, err
		}
		m.addSearchState(found)
		return m, nil
	})
}

// A contextBuilder lists the messages of a context, each once.
type contextBuilder struct {
	reads   *service.Session
	request Request

	items []fullItem
	// listed has the messages in items, and the one to answer. threads has the threads of the matches and of that one.
	listed, threads map[model.ID]bool
	// person is the address of whom the agent deals with, and before is the date of their message.
	person string
	before time.Time
}

// start returns the search for a topic. If the message to answer is stored, it lists its neighbours.
func (b *contextBuilder) start(ctx context.Context, topic Topic) (search.Query, error) {
	q := search.Query{Text: strings.TrimSpace(topic.Question)}
	text := topic.Text
	b.person = topic.From
	if parsed, err := mail.ParseAddress(topic.From); err == nil {
		b.person = parsed.Address
	}
	if topic.MessageID != "" {
		m, err := b.reads.Message(ctx, b.request.Request, topic.MessageID)
		if err != nil {
			return q, err
		}
		if err := b.addOwnThread(ctx, m); err != nil {
			return q, err
		}
		q.Except = m.ID
		text = m.Subject + "\n" + cmp.Or(m.OwnText, m.Text)
	} else if strings.TrimSpace(topic.Question+topic.Text) == "" {
		return q, usererr.New(usererr.Invalid, "there is nothing to look for; give a question, a message_id or a message's text")
	}
	if q.Text == "" {
		q.Text = text[:cutAt(text, questionBytes)]
		q.Literal = true // Whoever wrote the mail must not get to write operators.
	}
	return q, nil
}

// addOwnThread lists what was last said before the message to answer, and what has been said since.
func (b *contextBuilder) addOwnThread(ctx context.Context, m *service.Message) error {
	b.listed[m.ID] = true
	b.threads[m.ThreadID] = true
	b.person = m.From.Address
	b.before = m.Date
	members, err := b.reads.Members(ctx, m.Collection, []model.ID{m.ThreadID})
	if err != nil {
		return err
	}
	before, after := around(members[m.ThreadID], m.ID)
	earlier := idsOf(last(before, earlierInThread))
	later := idsOf(last(after, laterInThread))
	loaded, err := b.reads.MessagesByID(ctx, m.Collection, slices.Concat(earlier, later))
	if err != nil {
		return err
	}
	b.addMessages("earlier in this thread", m.Collection, earlier, loaded)
	b.addMessages("later in this thread", m.Collection, later, loaded)
	return nil
}

// addResults lists the search's results, with the same person's other threads after the best few.
func (b *contextBuilder) addResults(ctx context.Context, results []search.Result) error {
	replies, loaded, err := b.laterReplies(ctx, results)
	if err != nil {
		return err
	}
	addMatches := func(matches []search.Result) {
		for _, r := range matches {
			b.add("match", resultItem(r))
			b.addMessages("later reply, which may answer or overturn the match", r.Collection, replies[r.ThreadID], loaded)
		}
	}
	leading := first(results, leadingMatches)
	addMatches(leading)
	if err := b.addSamePerson(ctx, results); err != nil {
		return err
	}
	addMatches(results[len(leading):])
	return nil
}

// laterReplies returns the ids of the replies to show after each result, by thread, and those messages.
func (b *contextBuilder) laterReplies(
	ctx context.Context, results []search.Result,
) (map[model.ID][]model.ID, map[model.ID]*model.Message, error) {
	var threads []model.ID
	for _, r := range results {
		if r.MessageCount > 1 {
			threads = append(threads, r.ThreadID)
		}
	}
	members, err := b.reads.Members(ctx, b.request.Collection, threads)
	if err != nil {
		return nil, nil, err
	}
	byThread := map[model.ID][]model.ID{}
	var all []model.ID
	for _, r := range results {
		_, after := around(members[r.ThreadID], r.Hits[0].ID)
		byThread[r.ThreadID] = likelyAnswers(after, r.Hits[0])
		all = append(all, byThread[r.ThreadID]...)
	}
	loaded, err := b.reads.MessagesByID(ctx, b.request.Collection, all)
	return byThread, loaded, err
}

// likelyAnswers picks from the messages after a hit those likeliest to answer it or
// take it back: the next one, its author's last, and the thread's last.
func likelyAnswers(after []*model.Message, hit search.Hit) []model.ID {
	authorsLast := -1
	for i, m := range after {
		if m.From == hit.From {
			authorsLast = i
		}
	}
	var picked []model.ID
	for i, m := range after {
		if i == 0 || i == authorsLast || i == len(after)-1 {
			picked = append(picked, m.ID)
		}
	}
	return picked
}

// addSamePerson lists the latest other threads with the agent's correspondent, or else
// with the author of the best match.
func (b *contextBuilder) addSamePerson(ctx context.Context, results []search.Result) error {
	for _, r := range results {
		b.threads[r.ThreadID] = true
		b.person = cmp.Or(b.person, r.Hits[0].From.Address)
	}
	if b.person == "" {
		return nil
	}
	q := search.Query{Mode: search.Keyword, Conditions: []search.Condition{{Operator: "with", Value: b.person}}}
	if !b.before.IsZero() {
		q.Conditions = append(q.Conditions, search.Condition{Operator: "before", Value: b.before.Format(time.RFC3339)})
	}
	found, err := b.reads.Search(ctx, b.request.upTo(len(b.threads)+samePersonThreads), q)
	if err != nil {
		return err
	}
	others := slices.DeleteFunc(found.Results, func(r search.Result) bool { return b.threads[r.ThreadID] })
	for _, r := range first(others, samePersonThreads) {
		b.add("other thread with the same person", resultItem(r))
	}
	return nil
}

// addMessages lists the beginnings of some messages. One that was removed before it was loaded is left out.
func (b *contextBuilder) addMessages(why, collection string, ids []model.ID, loaded map[model.ID]*model.Message) {
	for _, id := range ids {
		if m := loaded[id]; m != nil {
			item := openingItem(collection, m)
			item.heading = []string{nameOf(m.From)} // The subject is the thread's, and would only cost tokens.
			b.add(why, item)
		}
	}
}

func (b *contextBuilder) add(why string, item fullItem) {
	if b.listed[item.id] {
		return
	}
	b.listed[item.id] = true
	item.Why = strings.TrimSuffix(why+"; "+item.Why, "; ")
	b.items = append(b.items, item)
}

// around returns the messages before and after the one with the given id.
func around(thread []*model.Message, id model.ID) (before, after []*model.Message) {
	i := slices.IndexFunc(thread, func(m *model.Message) bool { return m.ID == id })
	if i < 0 {
		return nil, nil
	}
	return thread[:i], thread[i+1:]
}

func idsOf(messages []*model.Message) []model.ID {
	ids := make([]model.ID, len(messages))
	for i, m := range messages {
		ids[i] = m.ID
	}
	return ids
}
