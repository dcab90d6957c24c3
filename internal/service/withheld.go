package service

import (
	"context"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/gate"
	"github.com/skein/skein/internal/store"
)

// withoutQuotedInstructions is a view in which a reply or a forward lacks the instructions
// that it took over from an earlier mail. Every read by a key goes through it.
type withoutQuotedInstructions struct{ store.View }

// WithoutQuotedInstructions returns that view of v, for a search on the command line, which an agent may run too.
func WithoutQuotedInstructions(v store.View) store.View { return withoutQuotedInstructions{v} }

func (v withoutQuotedInstructions) Messages(ctx context.Context, q store.Selection) ([]*model.Message, error) {
	return withhold(v.View.Messages(ctx, q))
}

func (v withoutQuotedInstructions) List(ctx context.Context, p store.Page) ([]*model.Message, error) {
	return withhold(v.View.List(ctx, p))
}

func withhold(messages []*model.Message, err error) ([]*model.Message, error) {
	for _, m := range messages {
		gate.Withhold(m)
	}
	return messages, err
}

// Threads withholds a subject where its message does. The reply leads its thread while the earlier mail is held.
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
	people, err := v.View.People(ctx, q)
	for i, p := range people {
		if gate.IsSuspect(p.Name) {
			people[i].Name = ""
		}
	}
	return people, err
}
