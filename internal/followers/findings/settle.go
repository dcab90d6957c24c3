package findings

import (
	"context"
	"maps"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/tasks"
	"github.com/skein/skein/internal/store"
)

// Settled is a task whose state has been worked out.
type Settled struct {
	store.DatedTask
	// Source is the task's message. It may lack its body.
	Source *model.Message
	// Verdict is set by [WithVerdicts], if someone has closed the task or opened it again.
	Verdict *Verdict
}

// AsStored gives tasks their messages, and keeps their states. It leaves out a task whose message has gone.
func AsStored(ctx context.Context, v store.View, all []store.DatedTask) (settled []Settled, _ error) {
	var ids []model.ID
	for _, t := range all {
		ids = append(ids, t.Message)
	}
	messages, err := v.Messages(ctx, store.Selection{IDs: model.Distinct(ids)})
	if err != nil {
		return nil, err
	}
	sources := model.ByID(messages)
	for _, t := range all {
		if source := sources[t.Message]; source != nil {
			settled = append(settled, Settled{DatedTask: t, Source: source})
		}
	}
	return settled, nil
}

// SettleIn works out the tasks' states from the messages of a view alone. The stored ones may rest
// on a message outside it. It leaves out a task whose message has gone.
func SettleIn(ctx context.Context, v store.View, all []store.DatedTask) ([]Settled, error) {
	return settle(ctx, v, all, nil, func(store.DatedTask, []*model.Message) bool { return true })
}

// settle returns the tasks that are wanted, in their order, with their states. read has
// messages with bodies that need not be read again.
func settle(
	ctx context.Context, v store.View, all []store.DatedTask, read map[model.ID]*model.Message,
	isWanted func(t store.DatedTask, later []*model.Message) bool,
) ([]Settled, error) {
	later, err := laterMessages(ctx, v, all)
	if err != nil {
		return nil, err
	}
	var wanted []store.DatedTask
	var needed []model.ID
	for _, t := range all {
		if isWanted(t, later[t.Message]) {
			wanted = append(wanted, t)
			needed = append(needed, t.Message)
			needed = append(needed, model.IDsOf(later[t.Message])...)
		}
	}
	needed = slices.DeleteFunc(model.Distinct(needed), func(id model.ID) bool { return read[id] != nil })
	more, err := v.Messages(ctx, store.Selection{IDs: needed, Bodies: true})
	if err != nil {
		return nil, err
	}
	bodies := model.ByID(more)
	maps.Copy(bodies, read)

	ns := model.NamespaceOf(v.Name())
	var settled []Settled
	for _, t := range wanted {
		source := bodies[t.Message]
		if source == nil {
			continue
		}
		var following []*model.Message
		for _, m := range later[t.Message] {
			if bodies[m.ID] != nil {
				following = append(following, bodies[m.ID])
			}
		}
		t.TaskState = tasks.Settle(ns, t.Task, source, following)
		settled = append(settled, Settled{DatedTask: t, Source: source})
	}
	return settled, nil
}

// laterMessages returns, for each message in the tasks' threads, those that may answer it. They have no bodies.
func laterMessages(ctx context.Context, v store.View, all []store.DatedTask) (map[model.ID][]*model.Message, error) {
	var threads []model.ID
	for _, t := range all {
		threads = append(threads, t.Thread)
	}
	messages, err := v.Messages(ctx, store.Selection{Threads: model.Distinct(threads)})
	if err != nil {
		return nil, err
	}
	later := map[model.ID][]*model.Message{}
	for _, members := range model.ByThread(messages) {
		for i, m := range members {
			later[m.ID] = members[i+1 : min(i+1+tasks.Horizon, len(members))]
		}
	}
	return later, nil
}
