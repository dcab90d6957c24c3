package review

import (
	"context"
	"fmt"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/edits"
	"github.com/skein/skein/internal/domain/gate"
	"github.com/skein/skein/internal/domain/heldstore"
	"github.com/skein/skein/internal/domain/people"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
)

const batchMessages = 500

// A Selection is the union of its parts.
type Selection struct {
	IDs    []string `json:"ids,omitempty" maxItems:"1000" doc:"Of messages and memories, or Message-IDs."`
	Sender string   `json:"sender,omitempty" doc:"All of a person's messages. It also puts them on the deny list, or takes them off."`
}

// A Decision counts what was held or released. The memories that rest on those follow uncounted.
type Decision struct {
	Messages int `json:"messages"`
	Memories int `json:"memories"`
	// BlockedBy says why a release left some of the selected memories held.
	BlockedBy []model.ID `json:"blocked_by,omitempty" doc:"Held sources of selected memories, which stay held until these are released."`
}

var byHand = &model.Hold{Level: model.Quarantine, Reasons: []string{model.HeldByAdmin}}

// Hold takes messages and memories out of recall, with the memories built on them.
func (d Queue) Hold(ctx context.Context, s Selection) (done Decision, _ error) {
	var (
		messages []*model.Message
		memories []model.ID
	)
	for _, name := range s.IDs {
		if m, err := d.Memories.Get(ctx, d.Agent, name, nil); err == nil {
			memories = append(memories, m.ID)
			continue
		}
		found, err := Named(ctx, d.Collection, name)
		if err != nil {
			return done, err
		} else if len(found) == 0 {
			return done, fmt.Errorf("%q: %w; use the id of a message or a memory", name, ErrNotFound)
		}
		messages = append(messages, found...)
	}
	if s.Sender != "" {
		who, err := d.deny(ctx, s.Sender, true)
		if err != nil {
			return done, err
		}
		for page, err := range store.Pages(ctx, d.Collection, store.Page{Filter: who.Sent(), Limit: batchMessages}) {
			if err != nil {
				return done, err
			}
			messages = append(messages, slices.DeleteFunc(slices.Clone(page), func(m *model.Message) bool { return !who.Wrote(m) })...)
		}
	}
	var err error
	if done.Messages, err = d.decide(ctx, "hold", messages, byHand); err == nil {
		done.Memories, err = d.Memories.Hold(ctx, d.Agent, memories, byHand)
	}
	return done, err
}

// Release lets the selection in, and all that is held at the given levels.
func (d Queue) Release(ctx context.Context, s Selection, levels ...model.Level) (done Decision, _ error) {
	messages, memories, err := d.waiting(ctx, s, levels)
	if err == nil && s.Sender != "" {
		_, err = d.deny(ctx, s.Sender, false)
	}
	if err == nil {
		done.Messages, err = d.decide(ctx, "release", messages, nil)
	}
	if err == nil {
		done.Memories, err = d.Memories.Release(ctx, d.Agent, memories)
	}
	if err == nil && done.Memories < len(memories) {
		done.BlockedBy, err = d.blockerIDs(ctx, memories)
	}
	return done, err
}

// waiting returns what is held of a selection.
func (d Queue) waiting(ctx context.Context, s Selection, levels []model.Level) (messages []*model.Message, memories []model.ID, err error) {
	who := &people.Identity{}
	unmet := slices.Clone(s.IDs)
	if s.Sender != "" {
		if who, err = people.Identify(ctx, d.Collection, s.Sender); err != nil {
			return nil, nil, err
		}
	}
	selected := func(m *model.Message, level model.Level) bool {
		named := func(name string) bool { return isNamed(m, name) }
		unmet = slices.DeleteFunc(unmet, named)
		return slices.ContainsFunc(s.IDs, named) || slices.Contains(levels, level) || who.Wrote(m)
	}
	for m, err := range heldstore.All(ctx, d.Collection) {
		if err != nil {
			return nil, nil, err
		}
		m.Body = (model.Body{})
		if selected(m, m.Hold.Level) {
			messages = append(messages, m)
		}
	}
	held, err := d.Memories.Waiting(ctx, d.Agent)
	for _, m := range held {
		if selected(&model.Message{ID: m.ID, MessageID: m.ID.String()}, levelOf(m)) {
			memories = append(memories, m.ID)
		}
	}
	if err == nil && len(unmet) > 0 {
		err = fmt.Errorf("%q: %w among what is held; `skein review` lists that", unmet[0], ErrNotFound)
	}
	return messages, memories, err
}

// deny puts a person on the deny list, or takes them off it.
func (d Queue) deny(ctx context.Context, sender string, denied bool) (*people.Identity, error) {
	who, err := people.Identify(ctx, d.Collection, sender)
	if err != nil {
		return nil, err
	}
	_, err = gate.Change(ctx, d.Collection, d.actor(), func(p *gate.Policy) error {
		if p.Deny = slices.DeleteFunc(p.Deny, func(entry string) bool { return slices.Contains(who.Handles, entry) }); denied {
			p.Deny = append(p.Deny, who.Handles...)
		}
		return nil
	})
	return who, err
}

func (d Queue) actor() audit.Actor { return audit.Actor{By: d.Agent.Writer, Trace: d.Agent.Trace} }

// decide gives messages a hold, or none, and returns how many that changes.
func (d Queue) decide(ctx context.Context, action string, messages []*model.Message, hold *model.Hold) (n int, _ error) {
	for batch := range slices.Chunk(messages, batchMessages) {
		var (
			families []model.ID
			tally    edits.Counts
		)
		for _, m := range batch {
			families = append(families, edits.Family(m))
		}
		err := d.Collection.Update(ctx, func(ctx context.Context, r store.Reader) (_ *model.Changeset, err error) {
			set := edits.New(r, model.NamespaceOf(d.Collection.Name()), true)
			changes := &model.Changeset{}
			if err := set.Load(ctx, families); err != nil {
				return nil, err
			}
			for _, m := range batch {
				if draft := set.Get(m.ID); draft != nil && (draft.Hold == nil) != (hold == nil) {
					draft.Hold, draft.Released = hold, hold == nil
				}
			}
			if tally, err = set.Plan(ctx, "", true, changes); err != nil {
				return nil, err
			}
			return changes, audit.Append(ctx, r, changes, audit.Entry{Actor: d.actor(), Action: action})
		})
		if err != nil {
			return n, err
		}
		n += tally.Updated
	}
	return n, nil
}
