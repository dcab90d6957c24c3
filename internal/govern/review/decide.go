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

// A Selection names messages and memories by their ids, by their sender, or both.
type Selection struct {
	IDs    []string `json:"ids,omitempty" maxItems:"1000" doc:"Of messages and memories, or Message-IDs."`
	Sender string   `json:"sender,omitempty" doc:"All of a person's messages. It also puts them on the deny list, or takes them off."`
}

// A Decision counts what was held or released. Memories that rest on those are held or released too, but not counted.
type Decision struct {
	Messages int `json:"messages"`
	Memories int `json:"memories"`
	// BlockedBy says why a release left some of the selected memories held.
	BlockedBy []model.ID `json:"blocked_by,omitempty" doc:"Held sources of selected memories, which stay held until these are released."`
}

var byHand = &model.Hold{Level: model.Quarantine, Reasons: []string{model.HeldByAdmin}}

// Hold takes messages and memories out of all answers, with the memories that rest on them.
func (q Queue) Hold(ctx context.Context, s Selection) (done Decision, _ error) {
	messages, memories, err := q.findByID(ctx, s.IDs)
	if err != nil {
		return done, err
	}
	if s.Sender != "" {
		who, err := q.setDenied(ctx, s.Sender, true)
		if err != nil {
			return done, err
		}
		for page, err := range store.Pages(ctx, q.Collection, store.Page{Filter: who.Sent(), Limit: batchMessages}) {
			if err != nil {
				return done, err
			}
			messages = append(messages, slices.DeleteFunc(slices.Clone(page), func(m *model.Message) bool { return !who.Wrote(m) })...)
		}
	}
	done.Messages, err = q.setHold(ctx, "hold", messages, byHand)
	if err != nil {
		return done, err
	}
	done.Memories, err = q.Memories.Hold(ctx, q.Agent, memories, byHand)
	return done, err
}

// findByID returns the messages and memories that have some ids or Message-IDs.
func (q Queue) findByID(ctx context.Context, ids []string) (messages []*model.Message, memories []model.ID, _ error) {
	for _, id := range ids {
		if m, err := q.Memories.Get(ctx, q.Agent, id, nil); err == nil {
			memories = append(memories, m.ID)
			continue
		}
		found, err := Named(ctx, q.Collection, id)
		if err != nil {
			return nil, nil, err
		}
		if len(found) == 0 {
			return nil, nil, fmt.Errorf("%q: %w; use the id of a message or a memory", id, ErrNotFound)
		}
		messages = append(messages, found...)
	}
	return messages, memories, nil
}

// Release releases the selection, and all that is held at the given levels.
func (q Queue) Release(ctx context.Context, s Selection, levels ...model.Level) (done Decision, _ error) {
	messages, memories, err := q.findHeld(ctx, s, levels)
	if err != nil {
		return done, err
	}
	if s.Sender != "" {
		if _, err := q.setDenied(ctx, s.Sender, false); err != nil {
			return done, err
		}
	}
	done.Messages, err = q.setHold(ctx, "release", messages, nil)
	if err != nil {
		return done, err
	}
	done.Memories, err = q.Memories.Release(ctx, q.Agent, memories)
	if err != nil {
		return done, err
	}
	if done.Memories < len(memories) {
		done.BlockedBy, err = q.blockerIDs(ctx, memories)
	}
	return done, err
}

// findHeld returns the held messages and memories that are in a selection, or at one of the levels.
func (q Queue) findHeld(
	ctx context.Context, s Selection, levels []model.Level,
) (messages []*model.Message, memories []model.ID, err error) {
	who := &people.Identity{}
	if s.Sender != "" {
		who, err = people.Identify(ctx, q.Collection, s.Sender)
		if err != nil {
			return nil, nil, err
		}
	}
	notFound := slices.Clone(s.IDs)
	selected := func(m *model.Message, level model.Level) bool {
		named := func(name string) bool { return isNamed(m, name) }
		notFound = slices.DeleteFunc(notFound, named)
		return slices.ContainsFunc(s.IDs, named) || slices.Contains(levels, level) || who.Wrote(m)
	}
	for m, err := range heldstore.All(ctx, q.Collection) {
		if err != nil {
			return nil, nil, err
		}
		m.Body = model.Body{} // There may be many, and their text is not needed.
		if selected(m, m.Hold.Level) {
			messages = append(messages, m)
		}
	}
	held, err := q.Memories.Waiting(ctx, q.Agent)
	if err != nil {
		return nil, nil, err
	}
	for _, m := range held {
		if selected(&model.Message{ID: m.ID, MessageID: m.ID.String()}, levelOf(m)) {
			memories = append(memories, m.ID)
		}
	}
	if len(notFound) > 0 {
		return nil, nil, fmt.Errorf("%q: %w among what is held; `skein review` lists that", notFound[0], ErrNotFound)
	}
	return messages, memories, nil
}

// setDenied puts a person on the deny list, or takes them off it.
func (q Queue) setDenied(ctx context.Context, sender string, denied bool) (*people.Identity, error) {
	who, err := people.Identify(ctx, q.Collection, sender)
	if err != nil {
		return nil, err
	}
	_, err = gate.Change(ctx, q.Collection, q.actor(), func(p *gate.Policy) error {
		p.Deny = slices.DeleteFunc(p.Deny, func(entry string) bool { return slices.Contains(who.Handles, entry) })
		if denied {
			p.Deny = append(p.Deny, who.Handles...)
		}
		return nil
	})
	return who, err
}

func (q Queue) actor() audit.Actor { return audit.Actor{By: q.Agent.Writer, Trace: q.Agent.Trace} }

// setHold holds messages, or releases them if hold is nil. It returns how many it has changed.
func (q Queue) setHold(ctx context.Context, action string, messages []*model.Message, hold *model.Hold) (n int, _ error) {
	for batch := range slices.Chunk(messages, batchMessages) {
		var (
			families []model.ID
			counts   edits.Counts
		)
		for _, m := range batch {
			families = append(families, edits.Family(m))
		}
		err := q.Collection.Update(ctx, func(ctx context.Context, r store.Reader) (_ *model.Changeset, err error) {
			set := edits.New(r, model.NamespaceOf(q.Collection.Name()), true)
			changes := &model.Changeset{}
			if err := set.Load(ctx, families); err != nil {
				return nil, err
			}
			for _, m := range batch {
				if staged := set.Get(m.ID); staged != nil && (staged.Hold == nil) != (hold == nil) {
					staged.Hold = hold
					staged.Released = hold == nil
				}
			}
			counts, err = set.Plan(ctx, "", true, changes)
			if err != nil {
				return nil, err
			}
			return changes, audit.Append(ctx, r, changes, audit.Entry{Actor: q.actor(), Action: action})
		})
		if err != nil {
			return n, err
		}
		n += counts.Updated
	}
	return n, nil
}
