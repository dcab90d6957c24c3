package forget

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/edits"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/domain/tombstone"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
)

var (
	// ErrNothing says that a target names nothing in a collection.
	ErrNothing = usererr.New(usererr.NotFound, "nothing found")
	// ErrGrown says that a plan would now change more than its preview showed.
	ErrGrown = usererr.New(usererr.Conflict,
		"the effect is no longer the one that was previewed, so it was not carried out; look at a new preview")
)

// A Plan is a forgetting or a rollback that has not begun.
type Plan struct {
	job
	handle     *store.Handle
	collection store.Collection
	agent      memory.Agent
	// seq is where the audit log ended when the plan began to read.
	seq int64

	// tombstones are those that the plan will store. format1 are those of that format that it adopts from a backup.
	tombstones *tombstone.Set
	format1    []*tombstone.Format1
	// search finds the mentions.
	search *tombstone.Search
	// candidates are the families that change even if nothing is redacted.
	candidates []model.ID
	// sentByPerson holds the messages of the person who is being forgotten.
	sentByPerson map[model.ID]bool
	// users are those whose own memories all go.
	users []string
	// takes reports whether the target covers a message that has come since the preview. It may be nil.
	takes func(*model.Message) bool
	// These say what the first transaction does. The last two may be nil.
	editMemories func(*memory.Edit)
	erasesReject func(model.Reject) bool
	erasesLinkOf func(handle string) bool

	// messages and memories are those that would go or change.
	messages, memories items
	// mentions are only listed. chosen are the mentions that the target includes or redacts.
	mentions, chosen items
}

func newPlan(ctx context.Context, h *store.Handle, c store.Collection, agent memory.Agent, action string) (*Plan, error) {
	head, err := audit.ReadHead(ctx, c)
	if err != nil {
		return nil, err
	}
	return &Plan{
		job: job{
			Report: Report{ID: uuid.NewString(), Collection: c.Name(), Action: action},
			Actor:  audit.Actor{By: agent.Writer, Trace: agent.Trace}, Removing: map[model.ID]bool{},
		},
		handle: h, collection: c, agent: agent, seq: head.Seq,
		tombstones: tombstone.ForPlan(c), search: tombstone.NewSearch(), sentByPerson: map[model.ID]bool{},
		messages: items{}, mentions: items{}, chosen: items{},
	}, nil
}

// Preview returns all that the plan would do, and what it would leave.
func (p *Plan) Preview() Report {
	r := p.Report
	all := maps.Clone(p.messages)
	maps.Copy(all, p.memories)
	r.Changes = all.sorted()
	r.Senders = sendersOf(r.Changes)
	r.Mentions = p.mentions.sorted()
	return r
}

// Previews returns the preview of each plan.
func Previews(plans []*Plan) (reports []Report) {
	for _, p := range plans {
		reports = append(reports, p.Preview())
	}
	return reports
}

// Approval returns a token that is the same for any plans with the same effect.
func Approval(plans ...*Plan) string {
	var parts []string
	for _, p := range plans {
		effect, _ := json.Marshal([]any{p.Collection, p.Action, p.Predicted, p.Preview().Changes}) // Plain values cannot fail.
		parts = append(parts, string(effect))
	}
	return model.Digest(parts...)
}

func (p *Plan) findsAnything() bool {
	return p.Predicted != (Effect{}) || len(p.memories)+len(p.mentions)+len(p.chosen) > 0
}

// dryRunAll is dryRun for the whole collection. A forward is not in its original's thread, so it could be anywhere.
func (p *Plan) dryRunAll(ctx context.Context) error {
	var families []model.ID
	err := p.eachMessage(ctx, store.Page{}, func(m *model.Message) { families = append(families, edits.Family(m)) })
	if err != nil {
		return err
	}
	return p.dryRun(ctx, families)
}

// dryRun edits some families without writing, and notes what they would change.
func (p *Plan) dryRun(ctx context.Context, families []model.ID) error {
	for batch := range slices.Chunk(families, batchMessages) {
		set, changed, err := p.edit(ctx, p.collection, p.tombstones, batch)
		if err != nil {
			return err
		}
		maps.Copy(p.messages, changed)
		p.noteMentions(ctx, set.All())
	}
	return nil
}

// predict makes a dry run of the first transaction, and adds up the whole effect.
func (p *Plan) predict(ctx context.Context) error {
	erased, err := p.planErasure(ctx, p.collection)
	if err != nil {
		return err
	}
	p.Predicted = erased.effect
	p.memories = erased.memories
	p.Families = nil
	for _, item := range p.messages {
		p.Predicted.add(item.effect)
		p.Families = append(p.Families, item.family)
	}
	p.Families = model.Distinct(p.Families)
	return nil
}
