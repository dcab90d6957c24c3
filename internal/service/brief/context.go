package brief

import (
	"cmp"
	"context"
	"net/mail"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/inbox"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/service"
)

const (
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
	// Filter is a query that all mail in the context must match. It does not apply to memories.
	Filter string
	// About, in place of all else, names a person or an entity whose brief is wanted.
	About string
}

// Context gathers what an agent should know before it answers, the most useful first:
//
//  1. the pinned rules, and the memories that match
//  2. the messages before and after the one to answer
//  3. the open tasks with its sender
//  4. the history with its sender: the best matches in it, and then the other recent threads
//  5. the remaining matches, of which the best may interrupt a long history
//
// Each match comes with the later replies that may overturn it. Without a sender, the author of the best
// match stands in for one. With one, each item that they have not seen says so.
// The sender is also the user whose own memories and conversations it has, unless the session names one.
func Context(ctx context.Context, s *service.Session, r Request, topic Topic) (*Answer, error) {
	if topic.About != "" {
		if topic != (Topic{About: topic.About}) {
			return nil, usererr.New(usererr.Invalid, "about asks for a brief, and goes with no question, message or filter; make two calls")
		}
		return aboutSubject(ctx, s, r, topic.About)
	}
	return compose(ctx, s, "context", r, func(reads *service.Session) (*material, error) {
		b := &contextBuilder{reads: reads, request: r, listed: map[model.ID]bool{}, threads: map[model.ID]bool{}}
		if err := b.start(ctx, topic); err != nil {
			return nil, err
		}
		reads, notice, err := reads.ForAnswering(ctx, r.Collection, b.exchange)
		if err != nil {
			return nil, err
		}
		b.reads = reads
		found, err := b.search(ctx, contextMatches, b.query)
		if err != nil {
			return nil, err
		}
		if err := b.addMail(ctx, found); err != nil {
			return nil, err
		}
		rules, err := reads.Pinned(ctx)
		if err != nil {
			return nil, err
		}
		memories := slices.DeleteFunc(found.Memories, func(m memory.Memory) bool { return m.Pinned })
		items := slices.Concat(memoryItems("pinned rule", rules), memoryItems("memory", memories), b.items)
		if err := b.markUnseen(ctx, items); err != nil {
			return nil, err
		}
		m, err := fromCursor(items, r.Cursor, len(items), minContextBytes)
		if err != nil {
			return nil, err
		}
		m.addSearchState(found)
		m.Notice = cmp.Or(notice, m.Notice)
		if b.exchange.Message != nil && r.Cursor == "" {
			m.Reply = replyTo(&b.exchange, cmp.Or(r.Budget, DefaultBudget))
			m.alsoShows = service.Shown{b.exchange.Collection: {b.exchange.Message.ID}}
		}
		return m, nil
	})
}

// A contextBuilder lists the messages of a context, each once.
type contextBuilder struct {
	reads   *service.Session
	request Request
	// exchange has a Message only if the one to answer is stored, and is zero for a question alone.
	exchange service.Exchange
	query    search.Query

	items []fullItem
	// listed has the messages in items, and the one to answer. threads has the threads of that one and of the leading matches.
	listed, threads map[model.ID]bool
}

// start reads a topic into the builder's exchange and query.
func (b *contextBuilder) start(ctx context.Context, topic Topic) error {
	b.query = search.Query{Text: strings.TrimSpace(topic.Question), Within: strings.TrimSpace(topic.Filter)}
	text := topic.Text
	switch {
	case topic.MessageID != "":
		exchange, err := b.reads.Exchange(ctx, b.request.Request, topic.MessageID)
		if err != nil {
			return err
		}
		b.exchange = *exchange
		m := exchange.Message
		b.query.Except = m.ID
		text = m.Subject + "\n" + cmp.Or(m.OwnText, m.Text)
	case strings.TrimSpace(topic.Question+topic.Text) == "":
		return usererr.New(usererr.Invalid, "there is nothing to look for; give a question, a message_id, a message's text or about")
	default:
		b.exchange.Correspondent = handleOf(topic.From)
	}
	if b.query.Text == "" {
		b.query.Text = text[:cutAt(text, questionBytes)]
		b.query.Literal = true // Whoever wrote the mail must not get to write operators.
	}
	return nil
}

// handleOf returns the stored form of a sender as an agent gives it, such as "Ada <Ada@example.com>".
func handleOf(from string) string {
	parsed, err := mail.ParseAddress(from)
	if err == nil {
		from = parsed.Address
	}
	return model.FoldAddress(strings.TrimSpace(from))
}

// markUnseen marks each item that shows anything which the correspondent has not seen. A memory
// counts as seen only if it rests on messages alone, and they have seen all of those.
func (b *contextBuilder) markUnseen(ctx context.Context, items []fullItem) error {
	if b.exchange.Correspondent == "" {
		return nil
	}
	var ids []model.ID
	for _, item := range items {
		ids = append(ids, item.restsOn()...)
	}
	sights, err := b.reads.SeenBy(ctx, b.request.Collection, b.exchange, ids)
	if err != nil {
		return err
	}
	for i, item := range items {
		least := inbox.Seen
		for _, id := range item.restsOn() {
			least = min(least, sights[id])
		}
		items[i].Unseen = least != inbox.Seen
		if least == inbox.Posted {
			items[i].Why += "; from a mailing list"
		}
	}
	return nil
}
