package service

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
	"github.com/skein/skein/internal/domain/messagejson"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/service/brief"
	"github.com/skein/skein/internal/store"
)

// How much of each kind a context gathers, over all of its pages.
const (
	contextMatches = 12
	// leadingMatches go ahead of the threads with the same people.
	leadingMatches  = 3
	earlierInThread = 3
	laterReplies    = 2
	samePeople      = 3
	// leastContextBytes prefers a few whole passages to many beginnings.
	leastContextBytes = 280
	// questionBytes is how much of a message serves as the question.
	questionBytes = 1000
)

// A Topic is what an agent wants context for. It has Question, or MessageID or
// Text, or Question beside one of those.
type Topic struct {
	Question string
	// MessageID and Text give the message that the agent is about to answer.
	MessageID, Text string
	// From is the sender of Text.
	From string
}

// Context gathers what an agent should know before it answers, the most useful first.
func (s *Session) Context(ctx context.Context, r BriefRequest, topic Topic) (*brief.Answer, error) {
	views, err := s.views(r.Collection)
	if err != nil {
		return nil, err
	}
	g := gathering{Session: s, views: views, seen: map[model.ID]bool{}, threads: map[model.ID]bool{}, person: topic.From}
	if a, err := mail.ParseAddress(topic.From); err == nil {
		g.person = a.Address
	}
	q := search.Query{Text: strings.TrimSpace(topic.Question), Limit: contextMatches}
	if topic.MessageID != "" {
		if topic.Text, err = g.ownThread(ctx, r.Request, topic.MessageID); err != nil {
			return nil, err
		}
	} else if strings.TrimSpace(topic.Question+topic.Text) == "" {
		return nil, usererr.Errorf(usererr.Invalid, "there is nothing to look for; give a question, a message_id or a message's text")
	}
	if q.Text == "" {
		// Whoever wrote the mail must not get to write operators.
		q.Text = topic.Text[:brief.Kept(topic.Text, questionBytes)]
		q.Literal = true
	}

	q.Except = g.answering
	found, err := s.search(ctx, views, q)
	if err != nil {
		return nil, err
	}
	rules, err := s.pinned(ctx)
	if err != nil {
		return nil, err
	}
	memories, err := s.beside(ctx, r.Collection, q, found)
	if err != nil {
		return nil, err
	}
	memories = slices.DeleteFunc(memories, func(m memory.Memory) bool { return m.Pinned })
	g.drafts = slices.Concat(draftsOfMemories("pinned rule", rules), draftsOfMemories("memory", memories), g.drafts)

	lead := min(leadingMatches, len(found.Results))
	if err := g.matches(ctx, found.Results[:lead]); err != nil {
		return nil, err
	}
	if err := g.samePeople(ctx, found.Results); err != nil {
		return nil, err
	}
	if err := g.matches(ctx, found.Results[lead:]); err != nil {
		return nil, err
	}
	rest, offset, err := pageFrom(g.drafts, r.Cursor)
	if err != nil {
		return nil, err
	}
	return s.answer(ctx, "context", r, views, &brief.Answer{Weak: found.Weak, WordsOnly: found.WordsOnly, PendingEmbeddings: found.PendingEmbeddings}, rest, byOffset(leastContextBytes, offset, len(g.drafts)))
}

// A gathering lists a context's items, each message once.
type gathering struct {
	*Session
	views         []store.View
	drafts        []brief.FullItem
	seen, threads map[model.ID]bool
	// answering is the message that the agent is about to answer, if it is stored.
	answering model.ID
	// person is whom the agent deals with, and before is the date of their message.
	person string
	before time.Time
}

func (g *gathering) add(id model.ID, why string, d brief.FullItem) {
	if !g.seen[id] {
		d.Why = strings.TrimSuffix(why+"; "+d.Why, "; ")
		g.seen[id], g.drafts = true, append(g.drafts, d)
	}
}

func (g *gathering) addMessages(v store.View, why string, messages []*model.Message) {
	for _, m := range messages {
		d := draftOfMessage(v.Name(), messagejson.MessageOf(m))
		d.Heading = d.Heading[:1]
		d.Body = search.Opening(m) // The subject is the thread's.
		g.add(m.ID, why, d)
	}
}

// ownThread adds what was last said before the message to answer, and anything
// since, and returns the message's words.
func (g *gathering) ownThread(ctx context.Context, r Request, id string) (string, error) {
	v, m, err := lookUp(ctx, g.Session, r, id, lookup.Message)
	if err != nil {
		return "", err
	}
	g.answering = m.ID
	g.seen[m.ID], g.threads[m.ThreadID], g.person, g.before = true, true, m.From.Address, m.Date
	members, err := lookup.Members(ctx, v, []model.ID{m.ThreadID})
	if err != nil {
		return "", err
	}
	earlier, later := around(members[m.ThreadID], m.ID)
	earlier = last(earlier, earlierInThread)
	later = last(later, laterReplies)
	err = lookup.LoadBodies(ctx, v, slices.Concat(earlier, later))
	g.addMessages(v, "earlier in this thread", earlier)
	g.addMessages(v, "later in this thread", later)
	return m.Subject + "\n" + cmp.Or(m.OwnText, m.Text), err
}

// matches adds each result's best hit, followed by the last word on the matter.
func (g *gathering) matches(ctx context.Context, results []search.Result) error {
	later := map[model.ID][]*model.Message{}
	for _, v := range g.views {
		var threads []model.ID
		for _, r := range results {
			if r.Collection == v.Name() && r.MessageCount > 1 {
				threads = append(threads, r.ThreadID)
			}
		}
		if len(threads) == 0 {
			continue
		}
		members, err := lookup.Members(ctx, v, threads)
		if err != nil {
			return err
		}
		var replies []*model.Message
		for _, r := range results {
			if _, after := around(members[r.ThreadID], r.Hits[0].ID); len(after) > 0 {
				later[r.ThreadID] = overturning(after, r.Hits[0])
				replies = append(replies, later[r.ThreadID]...)
			}
		}
		if err := lookup.LoadBodies(ctx, v, replies); err != nil {
			return err
		}
	}
	for _, r := range results {
		g.add(r.Hits[0].ID, "match", draftOfResult(r))
		v := g.views[slices.IndexFunc(g.views, func(v store.View) bool { return v.Name() == r.Collection })]
		g.addMessages(v, "later reply, which may answer or overturn the match", later[r.ThreadID])
	}
	return nil
}

// overturning picks from the messages after a hit those likeliest to answer it or
// take it back: the next one, its author's last, and the thread's last.
func overturning(after []*model.Message, hit search.Hit) (picked []*model.Message) {
	authorsLast := -1
	for i, m := range after {
		if m.From == hit.From {
			authorsLast = i
		}
	}
	for i, m := range after {
		if i == 0 || i == authorsLast || i == len(after)-1 {
			picked = append(picked, m)
		}
	}
	return picked
}

// samePeople adds the latest other threads with the agent's correspondent, or else
// with the author of the best match.
func (g *gathering) samePeople(ctx context.Context, results []search.Result) error {
	for _, r := range results {
		g.threads[r.ThreadID], g.person = true, cmp.Or(g.person, r.Hits[0].From.Address)
	}
	if g.person == "" {
		return nil
	}
	q := search.Query{Mode: search.Keyword, Limit: len(g.threads) + samePeople, Conditions: []search.Condition{{Operator: "with", Value: g.person}}}
	if !g.before.IsZero() {
		q.Conditions = append(q.Conditions, search.Condition{Operator: "before", Value: g.before.Format(time.RFC3339)})
	}
	found, err := g.search(ctx, g.views, q)
	if err != nil {
		return err
	}
	others := slices.DeleteFunc(found.Results, func(r search.Result) bool { return g.threads[r.ThreadID] })
	for _, r := range first(others, samePeople) {
		g.add(r.Hits[0].ID, "other thread with the same person", draftOfResult(r))
	}
	return nil
}

// around returns the messages before and after the one with the given id.
func around(thread []*model.Message, id model.ID) (before, after []*model.Message) {
	if i := slices.IndexFunc(thread, func(m *model.Message) bool { return m.ID == id }); i >= 0 {
		return thread[:i], thread[i+1:]
	}
	return nil, nil
}
