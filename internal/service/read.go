package service

import (
	"cmp"
	"context"
	"errors"
	"slices"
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

const (
	// maxLimit bounds a page, and maxDepth how far a search can be paged.
	maxLimit     = 100
	maxDepth     = 100
	defaultLimit = 10
)

// A Request holds the fields that reads share. The zero value of each is its default.
type Request struct {
	// Collection chooses one of the key's. Empty means all of them.
	Collection string
	Cursor     string
	Limit      int
}

func (r Request) limit() int { return min(max(cmp.Or(r.Limit, defaultLimit), 1), maxLimit) }

// Results are a page of a search.
type Results struct {
	search.Answer
	Memories   []memory.Memory   `json:"memories,omitempty" doc:"The closest current ones, on the first page of a search without filters."`
	NextCursor string            `json:"next_cursor,omitempty"`
	Capped     bool              `json:"capped,omitempty" doc:"Paging ends here, though more may match."`
	Freshness  []brief.Freshness `json:"freshness,omitempty"`
	Notice     string            `json:"notice,omitempty" doc:"Why the answer is empty or may be incomplete."`
}

// Search searches the key's collections as one.
func (s *Session) Search(ctx context.Context, r Request, q search.Query) (*Results, error) {
	views, answer, err := s.searchFrom(ctx, r, q)
	if err != nil {
		return nil, err
	}
	out := &Results{Answer: *answer, Freshness: s.freshness(ctx, views)}
	ids := shown{}
	out.Results, out.NextCursor, _ = page(answer.Results, r.Cursor, r.limit()) // searchFrom has read the cursor.
	out.Capped = out.NextCursor == "" && len(answer.Results) == maxDepth
	for _, result := range out.Results {
		for _, hit := range result.Hits {
			ids.add(result.Collection, hit.Shown()...)
		}
	}
	if out.Notice, err = s.mailNotice(ctx, views, len(answer.Results) == 0); err != nil {
		return nil, err
	}
	if r.Cursor == "" {
		if out.Memories, err = s.beside(ctx, r.Collection, q, answer); err != nil {
			return nil, err
		}
	}
	return out, s.record("search", views, shownMemories(ids, out.Memories))
}

// searchFrom returns all results up to the end of the page asked for, and one more.
func (s *Session) searchFrom(ctx context.Context, r Request, q search.Query) ([]store.View, *search.Answer, error) {
	views, viewErr := s.views(r.Collection)
	offset, err := offsetOf(r.Cursor)
	if err := cmp.Or(viewErr, err); err != nil {
		return nil, nil, err
	}
	q.Limit = min(offset+r.limit()+1, maxDepth)
	answer, err := s.search(ctx, views, q)
	return views, answer, err
}

func (s *Session) search(ctx context.Context, views []store.View, q search.Query) (*search.Answer, error) {
	q.Mode = cmp.Or(q.Mode, search.Hybrid)
	q.By = cmp.Or(q.By, search.ByThread)
	if err := q.Check(); err != nil {
		return nil, usererr.New(usererr.Invalid, err.Error())
	}
	searchers := make([]*search.Searcher, len(views))
	for i, v := range views {
		searchers[i] = s.searcher(v)
	}
	answer, err := search.SearchAll(ctx, searchers, q)
	return answer, forCaller(err)
}

// A Message is a message with its collection.
type Message struct {
	Collection string `json:"collection"`
	messagejson.Message
}

// Message returns the message with an id, or with a message_id.
func (s *Session) Message(ctx context.Context, r Request, id string) (*Message, error) {
	v, m, err := lookUp(ctx, s, r, id, lookup.Message)
	if err != nil {
		return nil, err
	}
	return &Message{v.Name(), m}, s.recordIn("get message", v, m.ID)
}

// lookUp returns the first of the key's views that has something under an id.
func lookUp[T any](ctx context.Context, s *Session, r Request, id string, find func(context.Context, store.View, string) (T, error)) (_ store.View, found T, _ error) {
	views, err := s.views(r.Collection)
	if err != nil {
		return nil, found, err
	}
	for _, v := range views {
		if found, err = find(ctx, v, id); !errors.Is(err, lookup.ErrNotFound) {
			return v, found, err
		}
	}
	for _, v := range views {
		if err := s.refuseHeld(ctx, v, id); err != nil {
			return nil, found, err
		}
	}
	// The same answer serves what is absent and what is out of scope.
	return nil, found, s.notFound(ctx, views, "no such message or thread; use an id from a search")
}

// A Thread is a page of a thread's messages.
type Thread struct {
	Collection string `json:"collection"`
	lookup.Thread
	NextCursor string `json:"next_cursor,omitempty"`
	Notice     string `json:"notice,omitempty" doc:"Why the answer is empty or may be incomplete."`
}

// Thread returns the thread with an id, or that of a message.
func (s *Session) Thread(ctx context.Context, r Request, id string) (*Thread, error) {
	v, t, err := lookUp(ctx, s, r, id, lookup.ThreadOf)
	if err != nil {
		return nil, err
	}
	out := &Thread{Collection: v.Name(), Thread: *t}
	if out.Messages, out.NextCursor, err = page(t.Messages, r.Cursor, r.limit()); err != nil {
		return nil, err
	}
	if out.Notice, err = s.threadNotice(ctx, v, t); err != nil {
		return nil, err
	}
	return out, s.recordThread(v, out.Messages)
}

func (s *Session) recordThread(v store.View, page []lookup.Reply) error {
	ids := make([]model.ID, len(page))
	for i, m := range page {
		ids[i] = m.ID
	}
	return s.recordIn("get thread", v, ids...)
}

// A ThreadList is a page of threads, the latest first.
type ThreadList struct {
	Threads    []ThreadSummary `json:"threads" nullable:"false"`
	NextCursor string          `json:"next_cursor,omitempty"`
	Notice     string          `json:"notice,omitempty" doc:"Why the answer is empty or may be incomplete."`
}

// A ThreadSummary is a thread with its latest message.
type ThreadSummary struct {
	Collection   string        `json:"collection"`
	ThreadID     model.ID      `json:"thread_id"`
	Subject      string        `json:"subject"`
	MessageCount int           `json:"message_count"`
	LatestID     model.ID      `json:"latest_id"`
	From         model.Address `json:"from,omitzero"`
	Date         time.Time     `json:"date,omitzero"`
	Opening      string        `json:"opening,omitempty" doc:"The first words of a thread without a subject of its own, as in a chat."`
}

// Threads lists threads by their latest message.
func (s *Session) Threads(ctx context.Context, r Request) (*ThreadList, error) {
	views, recent, err := s.recent(ctx, r)
	if err != nil {
		return nil, err
	}
	out := &ThreadList{Threads: []ThreadSummary{}}
	ids := shown{}
	if len(recent) > r.limit() {
		recent = recent[:r.limit()]
		out.NextCursor = messageCursor(recent[len(recent)-1].Message)
	}
	var untitled []model.ID
	for _, l := range recent {
		if l.ThreadSubject == "" || l.ThreadSubject == l.Conversation {
			untitled = append(untitled, l.Thread)
		}
	}
	openings, err := s.Openings(ctx, r.Collection, untitled)
	if err != nil {
		return nil, err
	}
	for _, l := range recent {
		out.Threads = append(out.Threads, ThreadSummary{l.collection, l.Thread, l.ThreadSubject, l.ThreadSize, l.ID, l.From, l.Date, openings[l.Thread]})
		ids.add(l.collection, l.ID)
	}
	if out.Notice, err = s.mailNotice(ctx, views, len(recent) == 0); err != nil {
		return nil, err
	}
	return out, s.record("list threads", views, ids)
}

type latest struct {
	lookup.Latest
	collection string
}

// recent returns a page of threads, and one more if there is one.
func (s *Session) recent(ctx context.Context, r Request) ([]store.View, []latest, error) {
	views, viewErr := s.views(r.Collection)
	resume, err := messageOf(r.Cursor)
	if err := cmp.Or(viewErr, err); err != nil {
		return nil, nil, err
	}
	var all []latest
	for _, v := range views {
		recent, err := lookup.Recent(ctx, v, resume, r.limit()+1)
		if err != nil {
			return nil, nil, err
		}
		for _, l := range recent {
			all = append(all, latest{l, v.Name()})
		}
	}
	slices.SortFunc(all, func(a, b latest) int { return lookup.Listed(b.Message, a.Message) })
	return views, first(all, r.limit()+1), nil
}
