package service

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/messagejson"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/store"
)

// A Thread is a page of a thread's messages.
type Thread struct {
	Collection string `json:"collection"`
	lookup.Thread
	NextCursor string `json:"next_cursor,omitempty"`
	Notice     string `json:"notice,omitempty" doc:"Why the answer is empty or may be incomplete."`
	// HeldParents are the held messages that the thread answers.
	HeldParents []model.ID `json:"-"`
}

// A Reply is a message with its place in a thread.
type Reply = lookup.Reply

// Thread returns the thread with an id, or that of a message.
func (s *Session) Thread(ctx context.Context, r Request, id string) (*Thread, error) {
	v, t, err := lookUp(ctx, s, r, id, lookup.ThreadOf)
	if err != nil {
		return nil, err
	}
	out := &Thread{Collection: v.Name(), Thread: *t}
	out.Messages, out.NextCursor, err = pageOf(s, t.Messages, r)
	if err != nil {
		return nil, err
	}
	return s.finishThread(ctx, v, out, t)
}

// finishThread says what a page leaves out of the part of a thread that was read, and logs the page.
func (s *Session) finishThread(ctx context.Context, v store.View, out *Thread, read *lookup.Thread) (_ *Thread, err error) {
	out.HeldParents, err = s.heldParents(ctx, v, read)
	if err != nil {
		return nil, err
	}
	notice, err := s.notice(ctx, v)
	if err != nil {
		return nil, err
	}
	out.Notice = cmp.Or(notice, heldNotice(out.HeldParents))
	return out, s.logThread(v, out.Messages)
}

func (s *Session) logThread(v store.View, page []lookup.Reply) error {
	ids := make([]model.ID, len(page))
	for i, m := range page {
		ids[i] = m.ID
	}
	return s.logReadIn("get thread", v, ids...)
}

// A Conversation is a page of a thread, with the reply edges of the whole thread.
type Conversation struct {
	// Thread has every message. Those outside the page have only their ids and reply edges.
	lookup.Thread
	// Start and End bound the page in Messages.
	Start, End int
	// Notice says so if the thread answers a held message.
	Notice string
}

// Conversation returns the page of a thread that has the message with an id, or else the first page.
func (s *Session) Conversation(ctx context.Context, r Request, id string) (*Conversation, error) {
	v, t, err := lookUp(ctx, s, r, id, lookup.ThreadOf)
	if err != nil {
		return nil, err
	}
	held, err := s.heldParents(ctx, v, t)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(t.Messages, func(m lookup.Reply) bool {
		return m.ID.String() == id || m.MessageID == strings.Trim(id, "<>")
	})
	size := r.PageSize()
	start := max(at, 0) / size * size
	out := &Conversation{Thread: *t, Start: start, End: min(start+size, len(t.Messages)), Notice: heldNotice(held)}
	for i, m := range out.Messages {
		if i < out.Start || i >= out.End {
			out.Messages[i].Message = messagejson.Message{ID: m.ID, ParentID: m.ParentID, ParentInferred: m.ParentInferred}
		}
	}
	return out, s.logThread(v, out.Messages[out.Start:out.End])
}

// Members returns the messages of each of some threads, oldest first and without their text.
func (s *Session) Members(ctx context.Context, collection string, threads []model.ID) (map[model.ID][]*model.Message, error) {
	views, err := s.views(collection)
	if err != nil || len(threads) == 0 {
		return nil, err
	}
	byThread := map[model.ID][]*model.Message{}
	shown := shownIn(views...)
	for _, v := range views {
		found, err := lookup.Members(ctx, v, threads)
		if err != nil {
			return nil, err
		}
		for thread, members := range found {
			byThread[thread] = members
			for _, m := range members {
				shown.Add(v.Name(), m.ID)
			}
		}
	}
	return byThread, s.logRead("get thread", shown)
}

// Openings holds, by thread, the first words of threads that have no subject, as in a chat.
type Openings map[model.ID]search.Line

// Title returns what a thread is listed as: its subject, followed by its first words if it has an opening.
func (o Openings) Title(thread model.ID, subject string) string {
	return search.Titled(subject, o[thread].Text)
}

// Openings returns the openings of those of some threads that have no subject.
func (s *Session) Openings(ctx context.Context, collection string, threads []model.ID) (Openings, error) {
	views, err := s.views(collection)
	if err != nil {
		return nil, err
	}
	openings := Openings{}
	shown := Shown{}
	for _, v := range views {
		found, err := search.Openings(ctx, v, threads)
		if err != nil {
			return nil, err
		}
		for thread, line := range found {
			openings[thread] = line
			shown.Add(v.Name(), line.ID)
		}
	}
	return openings, s.logRead("list threads", shown)
}
