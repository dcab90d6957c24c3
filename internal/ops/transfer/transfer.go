// Package transfer copies collections from one store to another, of either kind.
//
// [Transfer.Copy] makes the target what the source is, and [Transfer.Restore] gives a store
// that is in use what it lacks. Both compare and write only what differs, so the way to resume
// is to run them again. Each of their commits leaves a graph that passes the check.
package transfer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/govern/forget"
	"github.com/skein/skein/internal/store"
)

// A Transfer says what goes where.
type Transfer struct {
	From, To *store.Handle
	// Collection is the only one to copy, if it is set.
	Collection string
	// Progress is told how many messages have been compared.
	Progress func(done, total int)
}

// A Report says what a transfer has changed in its target.
type Report struct {
	Collections []*Tally `json:"collections"`
	// Keys counts those that were added or revoked.
	Keys int `json:"keys_copied"`
}

// A Tally is one collection's part of a report.
type Tally struct {
	Collection string `json:"collection"`
	Messages   int    `json:"messages_copied"`
	Memories   int    `json:"memories_copied"`
	// Forgotten counts the messages and memories that a restore keeps out.
	Forgotten int `json:"forgotten,omitempty"`
	// Removed is what the target had, and the source has forgotten or lost.
	Removed forget.Effect `json:"removed,omitzero"`
	Pending int           `json:"pending_embeddings,omitempty"`
	// Incomplete says that the source itself is what an interrupted transfer has left.
	Incomplete bool `json:"incomplete,omitempty"`
}

// A pair is one collection in both stores.
type pair struct {
	from store.Collection
	to   *target
	ns   model.Namespace
	// compared adds some messages to the progress.
	compared func(n int)
	Tally
}

// begin refuses a transfer that makes no sense, and returns its pairs.
func (t *Transfer) begin(ctx context.Context) ([]*pair, error) {
	if same, err := t.From.Same(ctx, t.To); err != nil {
		return nil, err
	} else if same {
		return nil, errors.New("that is the store itself; name another")
	}
	return t.pairs(ctx, nil)
}

// chosen returns the names of the collections to copy, of which there must be one.
func (t *Transfer) chosen(ctx context.Context) ([]string, error) {
	names, err := t.From.Collections(ctx)
	names = slices.DeleteFunc(names, func(name string) bool { return !t.covers(name) })
	switch {
	case err != nil || len(names) > 0:
		return names, err
	case t.Collection != "":
		return nil, fmt.Errorf("there is no collection %q to copy; check its name", t.Collection)
	}
	return nil, errors.New("there is no collection to copy; check the name of the store")
}

// pairs returns those of the collections that are not among the known.
func (t *Transfer) pairs(ctx context.Context, known []*pair) (pairs []*pair, _ error) {
	names, err := t.chosen(ctx)
	if err != nil {
		return nil, err
	}
	done := 0
	total := 0
	compared := func(n int) {
		done += n
		if t.Progress != nil && known == nil {
			t.Progress(done, total)
		}
	}
	for _, name := range names {
		if slices.ContainsFunc(known, func(p *pair) bool { return p.Collection == name }) {
			continue
		}
		from, fromErr := t.From.Collection(name)
		to, toErr := t.To.Collection(name)
		if err := errors.Join(fromErr, toErr); err != nil {
			return nil, err
		}
		state, err := from.State(ctx)
		if err != nil {
			return nil, err
		}
		p := &pair{from: from, to: &target{Collection: to}, ns: model.NamespaceOf(name), compared: compared}
		if p.Incomplete, err = IsUnfinished(ctx, from); err != nil {
			return nil, err
		}
		p.Collection, total, pairs = name, total+state.Messages, append(pairs, p)
	}
	return pairs, nil
}

func (t *Transfer) covers(collection string) bool {
	return t.Collection == "" || t.Collection == collection
}

// inOrder runs steps until one fails.
func inOrder(ctx context.Context, steps ...func(context.Context) error) error {
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// each takes a step in each collection.
func each[T interface{ failed(error) error }](ctx context.Context, collections []T, step func(T, context.Context) error) error {
	for _, c := range collections {
		if err := step(c, ctx); err != nil {
			return c.failed(err)
		}
	}
	return nil
}

func (p *pair) failed(err error) error { return fmt.Errorf("collection %q: %w", p.Collection, err) }
