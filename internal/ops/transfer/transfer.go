// Package transfer copies collections from one store to another, of either kind.
//
// [Transfer.Copy] makes the target equal to the source, for a backup or a migration. [Transfer.Restore]
// adds what it lacks to a store that may be in use. Both write only what differs, so an interrupted one
// is resumed by running it again. Each of their commits leaves a graph that passes `skein check`.
//
// In this package, "theirs" is the source's and "ours" is the target's.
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

// A Transfer names a source and a target.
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
	// Incomplete says that the source is itself an unfinished copy.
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

// begin returns the pairs to copy. It refuses to copy a store onto itself.
func (t *Transfer) begin(ctx context.Context) ([]*pair, error) {
	same, err := t.From.Same(ctx, t.To)
	if err != nil {
		return nil, err
	}
	if same {
		return nil, errors.New("that is the store itself; name another")
	}
	return t.pairs(ctx, nil)
}

// chosen returns the names of the collections to copy, or an error if there is none.
func (t *Transfer) chosen(ctx context.Context) ([]string, error) {
	names, err := t.From.Collections(ctx)
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !t.covers(name) })
	switch {
	case len(names) > 0:
		return names, nil
	case t.Collection != "":
		return nil, fmt.Errorf("there is no collection %q to copy; check its name", t.Collection)
	}
	return nil, errors.New("there is no collection to copy; check the name of the store")
}

// pairs returns a pair for each collection to copy that is not among the known ones.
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
		incomplete, err := IsUnfinished(ctx, from)
		if err != nil {
			return nil, err
		}
		total += state.Messages
		pairs = append(pairs, &pair{
			from: from, to: &target{Collection: to}, ns: model.NamespaceOf(name), compared: compared,
			Tally: Tally{Collection: name, Incomplete: incomplete},
		})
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

// each runs a step for each collection, until one fails.
func each[T interface{ failed(error) error }](ctx context.Context, collections []T, step func(T, context.Context) error) error {
	for _, c := range collections {
		if err := step(c, ctx); err != nil {
			return c.failed(err)
		}
	}
	return nil
}

func (p *pair) failed(err error) error { return fmt.Errorf("collection %q: %w", p.Collection, err) }
