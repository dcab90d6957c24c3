package service

import (
	"context"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/gate"
	"github.com/skein/skein/internal/store"
)

// withoutQuotedInstructions is a view in which a reply or a forward lacks the instructions
// that it took over from an earlier mail. [Session.viewOf] gives it to every key.
type withoutQuotedInstructions struct{ store.View }

func (v withoutQuotedInstructions) Messages(ctx context.Context, q store.Selection) ([]*model.Message, error) {
	return withhold(v.View.Messages(ctx, q))
}

func (v withoutQuotedInstructions) List(ctx context.Context, p store.Page) ([]*model.Message, error) {
	return withhold(v.View.List(ctx, p))
}

func withhold(messages []*model.Message, err error) ([]*model.Message, error) {
	if err != nil {
		return nil, err
	}
	for _, m := range messages {
		gate.Withhold(m)
	}
	return messages, nil
}

// Threads withholds a thread's subject if the message that it comes from does. That happens while the
// mail with the instructions is held, and a reply to it is the thread's first message.
func (v withoutQuotedInstructions) Threads(ctx context.Context, ids []model.ID) ([]model.Thread, error) {
	threads, err := v.View.Threads(ctx, ids)
	if err != nil {
		return nil, err
	}
	for i, t := range threads {
		if !gate.IsSuspect(t.Subject) {
			continue
		}
		members, err := v.Messages(ctx, store.Selection{Threads: []model.ID{t.ID}})
		if err != nil {
			return nil, err
		}
		if len(members) > 0 {
			threads[i].Subject = model.SubjectOf(members)
		}
	}
	return threads, nil
}

// People leaves out a name that is an instruction, which a reply's To can have brought in.
func (v withoutQuotedInstructions) People(ctx context.Context, q store.PeopleQuery) ([]store.Presence, error) {
	found, err := v.View.People(ctx, q)
	if err != nil {
		return nil, err
	}
	for i, p := range found {
		if gate.IsSuspect(p.Name) {
			found[i].Name = ""
		}
	}
	return found, nil
}
