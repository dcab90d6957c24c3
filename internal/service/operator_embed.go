package service

import (
	"context"

	"github.com/skein/skein/internal/embed/backlog"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/lease"
)

// Embedded counts the work of an embedding pass.
type Embedded struct {
	Chunks int `json:"embedded"`
	// Refused counts the chunks that the embedding server would not take.
	Refused int `json:"-"`
}

// Embed makes the vectors that the operator's collection lacks. With reset, it drops all of them
// first, so that the model can change.
func (o *Operator) Embed(ctx context.Context, reset bool, progress Progress) (Embedded, error) {
	if reset {
		e, err := o.service.Embedder(ctx)
		if err != nil {
			return Embedded{}, err
		}
		if err := backlog.Reset(ctx, o.collection, e); err != nil {
			return Embedded{}, err
		}
	}
	return o.EmbedBacklogs(ctx, []string{o.Collection()}, progress)
}

// EmbedBacklogs works off the backlogs of the named collections, sharing the work with any
// daemons. It opens the model only if there is work. The counts are valid even with an error.
func (o *Operator) EmbedBacklogs(ctx context.Context, names []string, progress Progress) (Embedded, error) {
	collections, pending, err := o.backlogs(ctx, names)
	if err != nil || pending == 0 {
		return Embedded{}, err
	}
	e, err := o.service.Embedder(ctx)
	if err != nil {
		return Embedded{}, err
	}
	member := lease.Join(ctx, o.handle().System(), lease.Options{Length: o.config.Lease, Log: o.log})
	defer member.Leave()
	member.UseModel(e.Model())

	var done, refused int
	worker := backlog.Worker{Model: e, Member: member, OnRefused: func(chunks int) { refused += chunks }}
	progress(0, pending)
	for _, c := range collections {
		var n int
		n, err = worker.Drain(ctx, c, func(n int) { progress(done+n, pending) })
		done += n
		if err != nil {
			break
		}
	}
	return Embedded{Chunks: done - refused, Refused: refused}, err
}

// backlogs returns those of the named collections that have a backlog, and its total length.
func (o *Operator) backlogs(ctx context.Context, names []string) (collections []store.Collection, pending int, err error) {
	for _, name := range names {
		c, err := o.handle().Collection(name)
		if err != nil {
			return nil, 0, err
		}
		state, err := c.State(ctx)
		if err != nil {
			return nil, 0, err
		}
		if state.Pending > 0 {
			collections = append(collections, c)
			pending += state.Pending
		}
	}
	return collections, pending, nil
}
