package service

import (
	"context"
	"slices"
	"strings"

	"github.com/skein/skein/internal/domain/messagejson"
	"github.com/skein/skein/internal/query/lookup"
)

// A Conversation is a page of a thread, within the shape of the whole.
type Conversation struct {
	// Thread has every message. Those outside the page have only their ids and reply edges.
	lookup.Thread
	// Start and End bound the page in Messages.
	Start, End int
	// Notice says so if the thread answers a held message.
	Notice string
}

// Conversation returns the page of a thread that has the message with an id, or else its first.
func (s *Session) Conversation(ctx context.Context, r Request, id string) (*Conversation, error) {
	v, t, err := lookUp(ctx, s, r, id, lookup.ThreadOf)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(t.Messages, func(m lookup.Reply) bool { return m.ID.String() == id || m.MessageID == strings.Trim(id, "<>") })
	out := &Conversation{Thread: *t, Start: max(at, 0) / r.limit() * r.limit()}
	out.End = min(out.Start+r.limit(), len(t.Messages))
	if out.Notice, err = s.heldNotice(ctx, v, t); err != nil {
		return nil, err
	}
	for i, m := range out.Messages {
		if i < out.Start || i >= out.End {
			out.Messages[i].Message = messagejson.Message{ID: m.ID, ParentID: m.ParentID, ParentInferred: m.ParentInferred}
		}
	}
	return out, s.recordThread(v, out.Messages[out.Start:out.End])
}
