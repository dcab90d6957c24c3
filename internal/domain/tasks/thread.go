package tasks

import (
	"slices"

	"github.com/skein/skein/internal/base/model"
)

// These keep the work on a long thread in proportion to its length.
const (
	// maxDepth is how many parents are followed from a reply.
	maxDepth = 100
	// maxLines is how many of a chat's next lines follow a line, besides its replies.
	maxLines = 200
)

// A Thread knows which of its messages follow which.
type Thread struct {
	members []*model.Message
	// places has each member's index.
	places map[model.ID]int
	// replies has the direct and indirect replies to each member, by date.
	replies map[model.ID][]*model.Message
}

// NewThread indexes the messages of one thread. They may come in any order, and need no bodies.
func NewThread(messages []*model.Message) *Thread {
	th := &Thread{
		members: slices.SortedFunc(slices.Values(messages), model.Chronological),
		places:  make(map[model.ID]int, len(messages)),
		replies: map[model.ID][]*model.Message{},
	}
	byMessageID := map[string][]model.ID{}
	for i, m := range th.members {
		th.places[m.ID] = i
		byMessageID[m.MessageID] = append(byMessageID[m.MessageID], m.ID)
	}
	for _, m := range th.members {
		for _, claimed := range slices.Concat(m.Claims.Parents, m.Claims.Ancestors) {
			for _, id := range byMessageID[claimed] {
				th.addReply(id, m)
			}
		}
		ancestor := th.member(m.Parent)
		for depth := 0; ancestor != nil && depth < maxDepth; depth++ {
			th.addReply(ancestor.ID, m)
			ancestor = th.member(ancestor.Parent)
		}
	}
	return th
}

// member returns nil for a message that the thread lacks.
func (th *Thread) member(id model.ID) *model.Message {
	place, ok := th.places[id]
	if !ok {
		return nil
	}
	return th.members[place]
}

func (th *Thread) addReply(to model.ID, reply *model.Message) {
	known := th.replies[to]
	isKnown := len(known) > 0 && known[len(known)-1] == reply
	if !isKnown && to != reply.ID {
		th.replies[to] = append(known, reply)
	}
}

// Following returns, by date, the messages that follow one: its replies, even if their senders' clocks are wrong, and
// a chat's next lines. A mail does not follow another just by sharing its thread, since anyone can join two threads.
func (th *Thread) Following(id model.ID) []*model.Message {
	source := th.member(id)
	if source == nil || source.Kind != model.Chat {
		return th.replies[id]
	}
	start := th.places[id] + 1
	end := min(start+maxLines, len(th.members))
	var before, after []*model.Message
	for _, reply := range th.replies[id] {
		switch place := th.places[reply.ID]; {
		case place < start:
			before = append(before, reply)
		case place >= end:
			after = append(after, reply)
		}
	}
	return slices.Concat(before, th.members[start:end], after)
}
