package brief

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skein/skein/internal/domain/people"
	"github.com/skein/skein/internal/query/about"
	"github.com/skein/skein/internal/service"
)

// aboutLimit is how many facts, and how many tasks each way, a brief has over all of its pages.
const aboutLimit = 20

// aboutSubject returns the brief on a person or an entity. Its lists take turns, a few items at a time,
// so that a small budget still has some of each.
func aboutSubject(ctx context.Context, s *service.Session, r Request, name string) (*Answer, error) {
	return compose(ctx, s, "brief", r, func(reads *service.Session) (*material, error) {
		b, err := reads.Brief(ctx, r.upTo(aboutLimit), name)
		if err != nil {
			return choicesIn(err)
		}
		threads, err := subjectThreadItems(ctx, reads, b)
		if err != nil {
			return nil, err
		}
		items := slices.Concat([]fullItem{subjectItem(b)}, inTurns(
			turn{3, memoryItems("current fact", b.Facts)},
			turn{2, taskItems("open task that they owe", b.Owes)},
			turn{2, taskItems("open task that they are owed", b.IsOwed)},
			turn{3, taskItems("open task in its threads", b.Tasks)},
			turn{3, threads},
			turn{2, contactItems(b.Collection, b.People)},
			turn{1, relatedItems(b.Collection, b.Related)},
		))
		m, err := fromCursor(items, r.Cursor, len(items), minContextBytes)
		if err != nil {
			return nil, err
		}
		m.collection = b.Collection
		m.Notice = b.Notice
		if m.Notice == "" && len(b.More) > 0 {
			m.Notice = fmt.Sprintf("a brief has the latest %d of each list; recall and tasks give more %s", aboutLimit, strings.Join(b.More, ", "))
		}
		return m, nil
	})
}

// A turn is a list, and how many of its items come at a time.
type turn struct {
	size  int
	items []fullItem
}

func inTurns(turns ...turn) (items []fullItem) {
	for {
		before := len(items)
		for i, t := range turns {
			taken := first(t.items, t.size)
			items = append(items, taken...)
			turns[i].items = t.items[len(taken):]
		}
		if len(items) == before {
			return items
		}
	}
}

// choicesIn answers with the choices if the error is that a name fits several. Otherwise it returns the error.
func choicesIn(err error) (*material, error) {
	ambiguous, is := errors.AsType[*service.AmbiguousError](err)
	if !is {
		return nil, err
	}
	var items []fullItem
	for _, c := range ambiguous.Choices {
		item := newItem(c.Collection, c.ID, time.Time{})
		item.Why = fmt.Sprintf("%s; messages: %d", c.Kind, c.Messages)
		item.body = nameOf(c.Name)
		items = append(items, item)
	}
	m := &material{items: items, page: page{minBytes: minPassageBytes, next: func(int, int) string { return "" }}}
	m.Notice = "the name fits several, of which these are the first; ask again with the id of one"
	return m, nil
}

func subjectItem(b *service.Brief) fullItem {
	if b.Person != nil {
		return personItem(b.Collection, "person", b.Person)
	}
	item := newItem(b.Collection, b.Entity.ID, b.Entity.Latest)
	item.Why = fmt.Sprintf("%s; messages: %d; threads: %d", b.Entity.Kind, b.Entity.Messages, b.Entity.Threads)
	item.body = b.Entity.Name
	return item
}

func subjectThreadItems(ctx context.Context, reads *service.Session, b *service.Brief) ([]fullItem, error) {
	var threads []people.Thread
	for _, t := range b.Threads {
		threads = append(threads, t.Thread)
	}
	items, err := threadTitleItems(ctx, reads, b.Collection, threads)
	if err != nil {
		return nil, err
	}
	for i, t := range b.Threads {
		if t.Evidence != "" {
			items[i].heading = []string{items[i].body}
			items[i].body = t.Evidence
		}
	}
	return items, nil
}

func relatedItems(collection string, related []about.Related) (items []fullItem) {
	for _, e := range related {
		item := newItem(collection, e.ID, time.Time{})
		item.Why = fmt.Sprintf("related %s; shared recent threads: %d", e.Kind, e.Threads)
		item.body = e.Name
		items = append(items, item)
	}
	return items
}

// maxExperts is how many an answer has over all of its pages.
const maxExperts = 10

// Experts returns those who answer questions on a subject, each followed by their best reply.
func Experts(ctx context.Context, s *service.Session, r Request, subject string) (*Answer, error) {
	return compose(ctx, s, "list experts", r, func(reads *service.Session) (*material, error) {
		list, err := reads.Experts(ctx, r.upTo(maxExperts), subject)
		if err != nil {
			return nil, err
		}
		var items []fullItem
		for _, e := range list.Experts {
			item := newItem(e.Collection, e.ID, time.Time{})
			item.Why = fmt.Sprintf("person; threads on the subject with their reply: %d", e.Threads)
			item.body = nameOf(e.Address)
			replies, err := threadTitleItems(ctx, reads, e.Collection, e.Answers[:1])
			if err != nil {
				return nil, err
			}
			replies[0].Why = "their reply in the best of those"
			items = append(items, item, replies[0])
		}
		m, err := fromCursor(items, r.Cursor, len(items), minContextBytes)
		if err != nil {
			return nil, err
		}
		m.Weak = list.Weak
		m.Notice = list.Notice
		return m, nil
	})
}
