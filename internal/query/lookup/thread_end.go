package lookup

import (
	"context"
	"fmt"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/inbox"
	"github.com/skein/skein/internal/domain/messagejson"
	"github.com/skein/skein/internal/store"
)

// A ThreadEnd is a page of a thread that is read backwards.
type ThreadEnd struct {
	// Thread has only the page's messages, newest first.
	Thread
	// Resume is the page's last message if older ones are left, and otherwise nil.
	Resume *model.Message
}

// EndOfThread returns up to limit of the last messages of the thread that [ThreadOf] would return,
// beginning after resume if that is not nil. It reads the text of those alone.
func EndOfThread(ctx context.Context, c store.View, name string, resume *model.Message, limit int) (*ThreadEnd, error) {
	member, err := resolve(ctx, c, name, wantThread)
	if err != nil {
		return nil, err
	}
	members, err := c.Messages(ctx, store.Selection{IDs: []model.ID{member.ID}, Threads: []model.ID{member.Thread}})
	if err != nil {
		return nil, err
	}
	if len(members) == 0 {
		return nil, fmt.Errorf("thread %q: %w", name, ErrNotFound)
	}
	members = inbox.InOrder(members)
	unread := members
	if resume != nil {
		at := slices.IndexFunc(members, func(m *model.Message) bool { return m.ID == resume.ID })
		if at < 0 {
			return nil, usererr.New(usererr.Invalid, "the cursor's message is not in this thread; start again without the cursor")
		}
		unread = members[:at]
	}
	page := unread[max(0, len(unread)-limit):]
	end := &ThreadEnd{Thread: Thread{ThreadID: member.Thread, Subject: model.SubjectOf(members), MessageCount: len(members)}}
	if len(page) < len(unread) {
		end.Resume = page[0]
	}
	end.Messages, err = newestFirst(ctx, c, page, depths(members))
	if err != nil {
		return nil, err
	}
	return end, nil
}

// depths returns how many ancestors each message has in its thread. Parents come before their replies in members.
func depths(members []*model.Message) map[model.ID]int {
	byID := make(map[model.ID]int, len(members))
	for _, m := range members {
		depth, hasParent := byID[m.Parent]
		if hasParent {
			depth++
		}
		byID[m.ID] = depth
	}
	return byID
}

// newestFirst reads the text of a page's messages, and reverses them. One that has just been removed is left out.
func newestFirst(ctx context.Context, c store.View, page []*model.Message, depths map[model.ID]int) ([]Reply, error) {
	selection := store.Selection{Bodies: true}
	for _, m := range page {
		selection.IDs = append(selection.IDs, m.ID)
	}
	found, err := c.Messages(ctx, selection)
	if err != nil {
		return nil, err
	}
	whole := model.ByID(found)
	replies := []Reply{}
	for _, id := range slices.Backward(selection.IDs) {
		if m := whole[id]; m != nil {
			reply := Reply{Message: messagejson.MessageOf(m), Depth: depths[id], MissingParent: m.MissingParent()}
			replies = append(replies, reply)
		}
	}
	return replies, nil
}
