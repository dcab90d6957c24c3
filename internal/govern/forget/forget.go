// Package forget removes messages and memories for good, and rolls writes back.
//
// Both begin as a [Plan], which makes its preview by a dry run of its own steps. Running the plan
// commits the tombstones and a job in one transaction, and from then on no source can bring the
// forgotten mail back. The job then edits the messages in batches. A batch is safe to repeat,
// so any process can finish an interrupted job.
package forget

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/edits"
	"github.com/skein/skein/internal/domain/gate"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/store"
)

// Types lists what can be forgotten. The last takes no id.
var Types = []string{"message", "thread", "person", "user", "memory", "source", "collection", "expired"}

// All stands for every mention, in a [Target]'s Include or Redact.
const All = "all"

// A Target is something to forget.
type Target struct {
	Type string `json:"type" enum:"message,thread,person,user,memory,source,collection,expired"`
	ID   string `json:"id,omitempty" doc:"An id, a Message-ID, an address, a user, or the name of the source or collection."`

	Phrases []string `json:"phrases,omitempty" maxItems:"100" doc:"Further words to list the mentions of, such as a phone number."`
	Include []string `json:"include,omitempty" doc:"Ids from also_mentions, or \"all\". These are forgotten too."`
	Redact  []string `json:"redact,omitempty" doc:"Ids from also_mentions, or \"all\". These stay, without the words that were found."`
}

// Prepare plans to forget a target. It reads the whole collection, to find the forwards and the
// mentions. A plan that finds nothing comes with [ErrNothing].
func Prepare(ctx context.Context, h *store.Handle, c store.Collection, agent memory.Agent, t Target) (*Plan, error) {
	p, err := prepare(ctx, h, c, agent, t)
	if err != nil {
		return nil, err
	}
	if !p.findsAnything() {
		what := strings.TrimSpace(t.Type + " " + t.ID)
		return p, fmt.Errorf("%w: collection %q has nothing to forget as %s; check the id and the collection", ErrNothing, c.Name(), what)
	}
	return p, t.checkChoices(p)
}

// PersonEverywhere plans to forget a person or a user in each of some collections. Where a person is
// unknown, the plan only keeps their mail out.
func PersonEverywhere(
	ctx context.Context, h *store.Handle, names []string, agentIn func(collection string) memory.Agent, t Target,
) (plans []*Plan, _ error) {
	if t.Type == "person" && !strings.ContainsAny(t.ID, "@:") {
		return nil, usererr.New(usererr.Invalid,
			"across collections, a person is named by an address or a chat id; for an application's id, forget the user")
	}
	for _, name := range names {
		c, err := h.Collection(name)
		if err != nil {
			return nil, err
		}
		p, err := prepare(ctx, h, c, agentIn(name), t)
		if err != nil {
			return nil, err
		}
		plans = append(plans, p)
	}
	if !slices.ContainsFunc(plans, (*Plan).findsAnything) {
		return nil, fmt.Errorf("%w: no collection has anything of %s; check the address and the store", ErrNothing, t.ID)
	}
	return plans, t.checkChoices(plans...)
}

// Expired forgets what is older than a collection's retention, if anything is.
func Expired(ctx context.Context, h *store.Handle, c store.Collection, agent memory.Agent) ([]Report, error) {
	policy, err := gate.Load(ctx, c)
	if err != nil || policy.RetentionDays == 0 {
		return nil, err
	}
	plan, err := Prepare(ctx, h, c, agent, Target{Type: "expired"})
	if errors.Is(err, ErrNothing) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	report, err := plan.Run(ctx)
	return []Report{report}, err
}

func prepare(ctx context.Context, h *store.Handle, c store.Collection, agent memory.Agent, t Target) (*Plan, error) {
	p, err := newPlan(ctx, h, c, agent, forgetAction+t.Type)
	if err != nil {
		return nil, err
	}
	f := &planner{Plan: p, senders: map[string]bool{}}
	p.Scrubs = true
	p.editMemories = f.forgetMemories
	p.erasesReject = f.isAboutForgotten
	if err := f.choose(ctx, t); err != nil {
		return nil, err
	}
	if err := f.preview(ctx); err != nil {
		return nil, err
	}
	if err := f.applyChoices(ctx, t); err != nil {
		return nil, err
	}
	if len(p.chosen) == 0 {
		return p, nil
	}
	return p, f.preview(ctx) // The replies to an included message lose their quotes too.
}

// A planner builds the plan of a forgetting.
type planner struct {
	*Plan
	// memoryIDs are the memories that the target names. Those that rest on removed messages go too.
	memoryIDs []model.ID
	// rejectNames are the ids and addresses by which a reject may mention what goes.
	rejectNames []string
	// ancestors and senders are those of the forgotten messages.
	ancestors []model.ID
	senders   map[string]bool
}

// remove marks a message for removal.
func (f *planner) remove(m *model.Message) {
	f.Removing[m.ID] = true
	f.candidates = append(f.candidates, edits.Family(m))
	f.rejectNames = append(f.rejectNames, "("+m.MessageID+")")
}

// forget removes a message, which was read with its text, and takes its words out of quotes.
func (f *planner) forget(m *model.Message) {
	f.remove(m)
	f.Redacts = true
	f.tombstones.Forget(m)
	f.senders[m.Handle(m.From)] = true
	f.ancestors = append(f.ancestors, m.Parent)
	for _, id := range slices.Concat(m.Claims.Parents, m.Claims.Ancestors, []string{m.MessageID}) {
		f.ancestors = append(f.ancestors, model.NamespaceOf(f.Collection).Message(m.Kind, id))
	}
}

// preview works out the effect of what has been marked so far.
func (f *planner) preview(ctx context.Context) error {
	if err := f.spare(ctx); err != nil {
		return err
	}
	clear(f.messages)
	var err error
	if f.Redacts || !f.search.Empty() {
		err = f.dryRunAll(ctx)
	} else {
		err = f.dryRun(ctx, f.candidates)
	}
	if err != nil {
		return err
	}
	return f.predict(ctx)
}

// spare takes off the tombstones the words that really come from a message that stays: one that
// a forgotten message answers, or another by the same sender. See [tombstone.Set.Spare].
func (f *planner) spare(ctx context.Context) error {
	if !f.Redacts {
		return nil
	}
	related := slices.Clone(f.ancestors)
	err := f.eachMessage(ctx, store.Page{}, func(m *model.Message) {
		if f.senders[m.Handle(m.From)] && !f.Removing[m.ID] {
			related = append(related, m.ID)
		}
	})
	if err != nil {
		return err
	}
	for ids := range slices.Chunk(model.Distinct(related), batchMessages) {
		messages, err := f.collection.Messages(ctx, store.Selection{IDs: ids, TwinsOf: ids, Bodies: true, Attached: true})
		if err != nil {
			return err
		}
		for _, m := range messages {
			if !f.Removing[m.ID] {
				f.tombstones.Spare(m)
			}
		}
	}
	return nil
}

func (f *planner) forgetMemories(edit *memory.Edit) {
	ids := slices.AppendSeq(slices.Concat(f.memoryIDs, edit.OfUsers(f.users)), maps.Keys(f.Removing))
	switch f.Action {
	case forgetExpired:
		edit.Expire(ids)
	case forgetCollection:
		edit.ForgetAs(f.agent, edit.IDs())
	default:
		edit.ForgetAs(f.agent, ids)
		edit.KeepForgotten(ids)
	}
}

func (f *planner) isAboutForgotten(r model.Reject) bool {
	mentions := func(name string) bool {
		// A file's name may have anything around an address, as in backup_ben@example.com.gz.
		return containsWhole(r.Place, name) || containsWhole(withoutLongerAddresses(r.Cause, name), name)
	}
	return f.Action == forgetCollection || r.Source == f.Undo.Source || slices.ContainsFunc(f.rejectNames, mentions)
}
