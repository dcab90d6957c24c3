// Package match finds the messages that match the parts of a query exactly. It does not rank them.
//
// Each part becomes a test (test.go), which has two sides: a filter that the store applies with its
// indexes, and a function that decides for one message. Most filters are exact, and the function is
// never called. That of a phrase passes a few messages too many, which are then read and checked.
package match

import (
	"context"
	"iter"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/parallel"
	"github.com/skein/skein/internal/domain/inbox"
	"github.com/skein/skein/internal/domain/people"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/query/syntax"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/analysis"
)

// readBatch is how many messages are read at once in order to check them.
const readBatch = 200

// A Scope has what the parts of a query refer to.
type Scope struct {
	People *people.Directory
	// Owner returns who "me" is. It is called only for a query that asks.
	Owner func() (inbox.Owner, error)
	// Now is the time from which newer_than: counts. Dates are read in its zone.
	Now time.Time
}

// A Matcher finds the messages of a view that match some parts of a query.
type Matcher struct {
	view store.View
	// Filter passes all of them, and maybe some more.
	Filter store.Filter
	// Phrases are those that a matching message may have.
	Phrases []analysis.Phrase
	// check is what the filter leaves open, or nil if it is exact.
	check *test
	owner inbox.Owner
}

// A Found is a matching message. It has its body only if that had to be read.
type Found struct {
	*model.Message
	Fit Fit
}

// A Fit says how a message has the phrases that it matches by. The lesser is the better.
type Fit int

// The fits of a message.
const (
	// Direct means that nothing below applies.
	Direct Fit = iota
	// Quoted means that it has a phrase only where it quotes a stored message.
	Quoted
	// Partial means that it has a phrase only within something longer.
	Partial
)

// New returns the matcher of the messages that match all the parts. Its error is a
// usererr.Invalid if a part has a bad value.
func New(view store.View, parts []syntax.Node, scope Scope) (*Matcher, error) {
	c := compiler{Scope: scope}
	tests, err := c.compileEach(withoutStopWords(distinct(parts)))
	if err != nil {
		return nil, err
	}
	whole := allOf(tests...)
	filter, isCut := withinLimits(whole.filter)
	if err := checkAliases(filter); err != nil {
		return nil, err
	}
	m := &Matcher{view: view, Filter: filter, Phrases: whole.phrases, owner: c.owner}
	if !isCut { // The exact tests need no second look.
		tests = slices.DeleteFunc(tests, func(t test) bool { return t.exact })
	}
	if len(tests) > 0 {
		m.check = new(allOf(tests...))
	}
	return m, nil
}

// distinct drops the parts that repeat, as the words of a long question do.
func distinct(parts []syntax.Node) []syntax.Node {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(parts), func(n syntax.Node) bool {
		text, isText := n.(syntax.Text)
		repeats := isText && seen[text.String()]
		seen[text.String()] = true
		return repeats
	})
}

// Check returns the error that [New] would in any collection.
func Check(parts []syntax.Node) error {
	anyone := func() (inbox.Owner, error) { return inbox.Owner{Addresses: []string{"me"}}, nil }
	_, err := New(nil, parts, Scope{People: &people.Directory{}, Owner: anyone, Now: time.Now()})
	return err
}

// IsExact reports whether every message that passes the Filter matches.
func (m *Matcher) IsExact() bool { return m.check == nil }

// Select returns those of the selected messages that match, in any order.
func (m *Matcher) Select(ctx context.Context, s store.Selection) ([]Found, error) {
	s.Filter = m.Filter
	return m.read(ctx, s)
}

// Confirm is [Matcher.Select] for messages that are known to pass the Filter.
func (m *Matcher) Confirm(ctx context.Context, ids []model.ID) ([]Found, error) {
	return m.read(ctx, store.Selection{IDs: ids})
}

func (m *Matcher) read(ctx context.Context, s store.Selection) ([]Found, error) {
	s.Bodies = m.readsText()
	s.Attached = s.Bodies
	messages, err := m.view.Messages(ctx, s)
	if err != nil {
		return nil, err
	}
	return m.keep(ctx, messages)
}

func (m *Matcher) readsText() bool { return m.check != nil && (m.check.readsText || !m.asksForWords()) }

// asksForWords reports whether the check has few enough words to ask the store about each.
// That is far quicker than analysing texts.
func (m *Matcher) asksForWords() bool { return len(m.check.words) <= syntax.MaxParts }

// Confirms reports whether a message, with its body, passes what the Filter leaves open. The parts must all be about text.
func (m *Matcher) Confirms(message *model.Message) bool {
	return m.check == nil || m.check.passes(&candidate{Message: message})
}

// keep returns the messages that pass the check, in their order.
func (m *Matcher) keep(ctx context.Context, messages []*model.Message) ([]Found, error) {
	states, err := m.states(ctx, messages)
	if err != nil {
		return nil, err
	}
	held, err := m.heldWords(ctx, messages)
	if err != nil {
		return nil, err
	}
	found := make([]Found, len(messages))
	parallel.Each(ctx, len(messages), func(i int) {
		c := &candidate{Message: messages[i], state: states[messages[i].ID], holds: held[messages[i].ID]}
		if m.check == nil || m.check.passes(c) {
			found[i] = Found{Message: c.Message, Fit: c.fit}
		}
	})
	return slices.DeleteFunc(found, func(f Found) bool { return f.Message == nil }), ctx.Err()
}

// heldWords returns which of the check's words each message has, or nil if their texts must tell.
func (m *Matcher) heldWords(ctx context.Context, messages []*model.Message) (map[model.ID]map[*word]bool, error) {
	if m.check == nil || len(m.check.words) == 0 || !m.asksForWords() || len(messages) == 0 {
		return nil, nil
	}
	held := map[model.ID]map[*word]bool{}
	for _, message := range messages {
		held[message.ID] = map[*word]bool{}
	}
	selection := store.Selection{IDs: model.IDsOf(messages)}
	for _, w := range m.check.words {
		selection.Filter.Terms = [][]string{w.forms}
		holders, err := m.view.Messages(ctx, selection)
		if err != nil {
			return nil, err
		}
		for _, holder := range holders {
			held[holder.ID][w] = true
		}
	}
	return held, nil
}

// states returns the state of each thread of the messages, under the id of the message that gave
// the thread its state. It returns nil if the check does not ask.
func (m *Matcher) states(ctx context.Context, messages []*model.Message) (map[model.ID]inbox.State, error) {
	if m.check == nil || !m.check.readsThread || len(messages) == 0 {
		return nil, nil
	}
	var threads []model.ID
	for _, message := range messages {
		threads = append(threads, message.Thread)
	}
	byThread, err := lookup.Members(ctx, m.view, model.Distinct(threads))
	if err != nil {
		return nil, err
	}
	states := map[model.ID]inbox.State{}
	for _, thread := range byThread {
		if last, state := m.owner.StateOf(thread); last != nil {
			states[last.ID] = state
		}
	}
	return states, nil
}

// ByDate yields the matching messages, a page at a time, from the one after p.Resume on. With p.NewestFirst
// the order is that of [store.Horizon.Latest]. A page has at most p.Limit messages, and is never empty.
func (m *Matcher) ByDate(ctx context.Context, p store.Page) iter.Seq2[[]Found, error] {
	p.Filter = m.Filter
	p.Bodies = m.readsText()
	p.Attached = p.Bodies
	pages := store.Pages
	if p.NewestFirst {
		pages = store.NewHorizon().Latest
	}
	return func(yield func([]Found, error) bool) {
		for page, err := range pages(ctx, m.view, p) {
			var found []Found
			if err == nil {
				found, err = m.keep(ctx, page)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if len(found) > 0 && !yield(found, nil) {
				return
			}
		}
	}
}

// Any reports whether a message matches.
func (m *Matcher) Any(ctx context.Context) (bool, error) {
	if m.IsExact() {
		entries, err := m.view.Entries(ctx, m.Filter, 1)
		return len(entries) > 0, err
	}
	for _, err := range m.ByDate(ctx, store.Page{Limit: readBatch}) {
		return err == nil, err
	}
	return false, nil
}

// Each calls visit with all matching messages, a batch at a time and in any order. It may do so from two goroutines at once.
func (m *Matcher) Each(ctx context.Context, visit func([]Found)) error {
	entries, err := m.view.Entries(ctx, m.Filter, 0)
	if err != nil {
		return err
	}
	// A thread's messages stay together, so that its members are seldom read twice.
	slices.SortFunc(entries, func(a, b store.Entry) int { return model.CompareIDs(a.Thread, b.Thread) })
	batches, ctx := errgroup.WithContext(ctx)
	batches.SetLimit(2)
	for batch := range slices.Chunk(entries, readBatch) {
		batches.Go(func() error {
			ids := make([]model.ID, len(batch))
			for i, e := range batch {
				ids[i] = e.Message
			}
			found, err := m.Confirm(ctx, ids)
			if err != nil {
				return err
			}
			visit(found)
			return nil
		})
	}
	return batches.Wait()
}
