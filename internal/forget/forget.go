// Package forget takes things back: it forgets, for good, and rolls writes back.
//
// Either is a [Plan], which predicts its effect by rehearsing its own steps. Running it
// commits the tombstone and a job in one transaction, and from then on nothing can bring
// the forgotten back. The job's steps can be repeated, so any process can finish it.
package forget

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/skein/skein/internal/drafts"
	"github.com/skein/skein/internal/gate"
	"github.com/skein/skein/internal/memory"
	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/pace"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/tombstone"
)

// Types lists what can be forgotten. The last takes no id.
var Types = []string{"message", "thread", "person", "memory", "source", "collection", "expired"}

// A Target is something to forget.
type Target struct {
	Type string `json:"type" enum:"message,thread,person,memory,source,collection,expired"`
	ID   string `json:"id,omitempty" doc:"An id, a Message-ID, an address, or the name of the source or collection."`
}

// A forgetting is a plan in the making.
type forgetting struct {
	*Plan
	agent memory.Agent
	mason *tombstone.Mason
	// memories returns those that go besides the ones resting on the messages.
	memories func(*memory.Edit) []model.ID
	// names are the ids and addresses by which a reject may mention what goes.
	names []string
	// unsay shows the mason the words of a message that goes.
	unsay func(*model.Message)
	// total says that nothing stays which could quote anything.
	total bool
}

// PersonEverywhere plans to forget a person in each of some collections.
// Where they are unknown, the plan leaves a tombstone alone.
func PersonEverywhere(ctx context.Context, h *store.Handle, names []string, agent memory.Agent, address string) (plans []*Plan, _ error) {
	if !strings.ContainsAny(address, "@:") {
		return nil, UsageError("across collections, a person is named by an address or a chat id")
	}
	for _, name := range names {
		c, err := h.Collection(name)
		if err != nil {
			return nil, err
		}
		p, err := Prepare(ctx, h, c, agent, Target{"person", address})
		if p == nil {
			return nil, err
		}
		plans = append(plans, p)
	}
	return plans, nil
}

// Prepare plans to forget a target. It reads the whole collection, to find the quotes.
// A plan that would change nothing comes with [ErrNothing].
func Prepare(ctx context.Context, h *store.Handle, c store.Collection, agent memory.Agent, t Target) (*Plan, error) {
	mason := tombstone.NewMason()
	f := &forgetting{
		Plan: newPlan(h, c, agent, "forget "+t.Type), agent: agent,
		mason: mason, unsay: mason.Unsay, memories: func(*memory.Edit) []model.ID { return nil },
	}
	earlier, err := tombstone.MirrorOf(h, c.Name()).Load(ctx, c)
	if err != nil {
		return nil, err
	}
	if err := f.choose(ctx, t); err != nil {
		return nil, err
	}
	if err := f.findQuotes(ctx); err != nil {
		return nil, err
	}
	if stone := f.mason.Tombstone(earlier.Key()); stone != nil {
		f.tombstones, f.Erases = []*tombstone.Tombstone{stone}, true
	}
	f.editMemories = func(edit *memory.Edit) {
		edit.ForgetAs(agent, slices.AppendSeq(f.memories(edit), maps.Keys(f.Doomed)))
	}
	f.erasesReject = f.rejectTest()
	if _, err := f.rehearse(ctx); err != nil {
		return nil, err
	}
	if err := f.rehearseOpening(ctx); err != nil {
		return nil, err
	}
	// An agent's tidying of its own memories must not have the whole store rewritten.
	if f.Scrubs = agent.Admin && f.Predicted != (Effect{}); f.Predicted == (Effect{}) {
		return f.Plan, fmt.Errorf("%w: collection %q has nothing to forget as %s; check the id and the collection", ErrNothing, c.Name(), strings.TrimSpace(t.Type+" "+t.ID))
	}
	return f.Plan, nil
}

// rejectTest returns the test for the rejects that tell of what goes.
func (f *forgetting) rejectTest() func(model.Reject) bool {
	forgotten := f.newlyForgotten()
	return func(r model.Reject) bool {
		text := r.Place + "\n" + r.Cause
		return f.total || r.Source == f.Undo.Source || forgotten.RedactMemory(text) != text ||
			slices.ContainsFunc(f.names, func(name string) bool { return strings.Contains(text, name) })
	}
}

// Expired forgets what is older than a collection's retention, if anything is.
func Expired(ctx context.Context, h *store.Handle, c store.Collection, agent memory.Agent) ([]Report, error) {
	if policy, err := gate.Load(ctx, c); err != nil || policy.RetentionDays == 0 {
		return nil, err
	}
	plan, err := Prepare(ctx, h, c, agent, Target{Type: "expired"})
	if errors.Is(err, ErrNothing) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	report, err := plan.Run(ctx)
	return []Report{report}, err
}

// doom marks a message, read with its text, for removal.
func (f *forgetting) doom(m *model.Message) {
	f.Doomed[m.ID], f.Families = true, append(f.Families, drafts.Family(m))
	if f.mason.Bury(m); !f.total {
		f.unsay(m)
		f.names = append(f.names, "("+m.MessageID+")")
	}
}

// pages yields the messages of the graph that pass a filter, and then all held ones, with their text.
func (f *forgetting) pages(ctx context.Context, filter store.Filter) iter.Seq2[[]*model.Message, error] {
	return func(yield func([]*model.Message, error) bool) {
		for page, err := range store.Pages(ctx, f.collection, store.Page{Filter: filter, Limit: batchMessages, Bodies: true, Attached: true}) {
			if !yield(page, err) {
				return
			}
		}
		for m, err := range drafts.Held(ctx, f.collection) {
			if !yield([]*model.Message{m}, err) {
				return
			}
		}
	}
}

// doomAll dooms the messages that pass a test. The filter only spares the store some reading.
func (f *forgetting) doomAll(ctx context.Context, filter store.Filter, test func(*model.Message) bool) error {
	for page, err := range f.pages(ctx, filter) {
		if err != nil {
			return err
		}
		for _, m := range page {
			if test(m) {
				f.doom(m)
			}
		}
	}
	return nil
}

// findQuotes shows the mason all that stays. A forward is in no thread of the original's.
func (f *forgetting) findQuotes(ctx context.Context) error {
	if f.mason.Silent() {
		return nil
	}
	var findings []tombstone.Finding
	for page, err := range f.pages(ctx, store.Filter{}) {
		if err != nil {
			return err
		}
		page = slices.DeleteFunc(slices.Clone(page), func(m *model.Message) bool { return f.Doomed[m.ID] })
		found := make([]tombstone.Finding, len(page))
		pace.Each(ctx, len(page), func(i int) { found[i] = f.mason.Examine(page[i]) })
		for i, m := range page {
			if found[i].Touched {
				f.Families = append(f.Families, drafts.Family(m))
			}
			if m.Hold == nil { // What is held may have lied about its date.
				findings = append(findings, found[i])
			}
		}
	}
	for _, finding := range findings {
		f.mason.Spare(finding)
	}
	return nil
}
