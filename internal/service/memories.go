package service

import (
	"cmp"
	"context"

	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/govern/forget"
)

// Remember writes a memory.
func (s *Session) Remember(ctx context.Context, collection string, in memory.Input) (*memory.Receipt, error) {
	c, err := s.oneCollection(writeForUser, collection)
	if err != nil {
		return nil, err
	}
	scope := s.memoriesOf(c)
	receipt, err := scope.Remember(ctx, scope.agent, in, s.sourceMessage)
	if err != nil {
		return nil, err
	}
	shown := Shown{}
	shown.addMemories(receipt.Similar)
	return receipt, s.logRead("remember", shown)
}

// UpdateMemory corrects a memory.
func (s *Session) UpdateMemory(ctx context.Context, collection, id string, change memory.Change) (memory.Memory, error) {
	scope, _, err := s.findMemory(ctx, writeForUser, collection, id)
	if err != nil {
		return memory.Memory{}, err
	}
	m, err := scope.Update(ctx, scope.agent, id, change)
	if err != nil {
		return memory.Memory{}, err
	}
	return m, s.logMemories(scope, m.ID)
}

// Feedback notes whether a recalled memory helped.
func (s *Session) Feedback(ctx context.Context, collection, id string, helpful bool) (memory.Memory, error) {
	scope, _, err := s.findMemory(ctx, writeForUser, collection, id)
	if err != nil {
		return memory.Memory{}, err
	}
	m, err := scope.Rate(ctx, scope.agent, id, helpful)
	if err != nil {
		return memory.Memory{}, err
	}
	return m, s.logMemories(scope, m.ID)
}

// A Removal says what became of a memory that was to be forgotten.
type Removal struct {
	Retracted bool          `json:"retracted,omitempty" doc:"Others have said the same, so only this agent's word was taken back."`
	Effect    forget.Effect `json:"effect"`
}

// ForgetMemory removes one of the agent's own memories, or any for an admin.
func (s *Session) ForgetMemory(ctx context.Context, collection, id string) (Removal, error) {
	scope, m, err := s.findMemory(ctx, writeForUser, collection, id)
	if err != nil {
		return Removal{}, err
	}
	retracted, err := scope.Retract(ctx, scope.agent, id)
	if err != nil {
		return Removal{}, err
	}
	if retracted {
		return Removal{Retracted: true}, s.logMemories(scope, m.ID)
	}
	plan, err := forget.Prepare(ctx, s.handle(), scope.collection, scope.agent, forget.Target{Type: "memory", ID: id})
	if err != nil {
		return Removal{}, err
	}
	plan.Scrubs = false // One memory is no reason to rewrite the whole store.
	report, err := plan.Run(context.WithoutCancel(ctx))
	if err != nil {
		return Removal{}, err
	}
	effect := cmp.Or(report.Observed, &forget.Effect{})
	return Removal{Effect: *effect}, s.logMemories(scope, m.ID)
}
