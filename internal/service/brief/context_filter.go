package brief

import (
	"context"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/inbox"
	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/service"
)

// A search keeps its hits to the topic's filter. This file does so for the mail that a context shows beside them.

// failing returns a test of whether one of the given messages fails the filter.
func (b *contextBuilder) failing(ctx context.Context, ids []model.ID) (fails func(model.ID) bool, _ error) {
	if b.query.Within == "" {
		return func(model.ID) bool { return false }, nil
	}
	passing, err := b.reads.Matching(ctx, b.request.Request, search.Query{Within: b.query.Within}, ids)
	if err != nil {
		return nil, err
	}
	return func(id model.ID) bool { return !passing[id] }, nil
}

// members returns the messages of some threads that pass the filter, and the one to answer, oldest first.
func (b *contextBuilder) members(ctx context.Context, threads []model.ID) (map[model.ID][]*model.Message, error) {
	byThread, err := b.reads.Members(ctx, b.request.Collection, threads)
	if err != nil {
		return nil, err
	}
	var ids []model.ID
	for _, members := range byThread {
		ids = append(ids, model.IDsOf(members)...)
	}
	fails, err := b.failing(ctx, ids)
	if err != nil {
		return nil, err
	}
	isLeftOut := func(m *model.Message) bool { return m.ID != b.query.Except && fails(m.ID) }
	for thread, members := range byThread {
		ordered := inbox.InOrder(members) // Before any is dropped, since the order follows the reply edges.
		byThread[thread] = slices.DeleteFunc(ordered, isLeftOut)
	}
	return byThread, nil
}

// search returns the first n results for q within the filter. Their best hits lack the
// corrections and the lines of chat that fail it.
func (b *contextBuilder) search(ctx context.Context, n int, q search.Query) (*service.Results, error) {
	q.Within = b.query.Within
	found, err := b.reads.Search(ctx, b.request.upTo(n), q)
	if err != nil {
		return nil, err
	}
	var beside []model.ID
	for _, r := range found.Results {
		beside = append(beside, r.Hits[0].Shown()[1:]...)
	}
	fails, err := b.failing(ctx, beside)
	if err != nil {
		return nil, err
	}
	lineFails := func(line search.Line) bool { return fails(line.ID) }
	for _, r := range found.Results {
		hit := &r.Hits[0]
		hit.Before = slices.DeleteFunc(hit.Before, lineFails)
		hit.After = slices.DeleteFunc(hit.After, lineFails)
		if hit.Correction != nil && lineFails(*hit.Correction) {
			hit.Correction = nil
		}
	}
	return found, nil
}
