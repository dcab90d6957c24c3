// Package findings keeps each collection's tasks and entities in step with its messages.
//
// It follows the change feed, and runs the finders of packages tasks and entities on each new or changed
// message. It holds no lock meanwhile. Its cursor moves in the transaction that stores what it found, so
// any process may take a step at any time. Removals need no step: a store drops findings with their message.
package findings

import (
	"context"
	"fmt"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/parallel"
	"github.com/skein/skein/internal/domain/entities"
	"github.com/skein/skein/internal/domain/tasks"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/feed"
)

// changesPerStep makes steps of less than a second.
const changesPerStep = 400

// progress is how far a collection's findings have followed its feed, and with which versions of the finders.
type progress struct {
	Tasks    int         `json:"tasks"`
	Entities int         `json:"entities"`
	Cursor   feed.Cursor `json:"cursor"`
}

const progressKey = "progress"

func readProgress(ctx context.Context, r store.Reader) (progress, error) {
	return store.Get[progress](ctx, r, model.FindingsRecord, progressKey)
}

// next returns where to go on. Newer finders read everything again.
func (p progress) next() progress {
	if p.Tasks < tasks.Version || p.Entities < entities.Version {
		return progress{Tasks: tasks.Version, Entities: entities.Version}
	}
	return p
}

// A standing is how far a collection's findings are, and where its feed ends.
type standing struct {
	done progress
	end  store.FeedPosition
	// isBehind is true if there are changes that the findings have not taken in.
	isBehind bool
}

func readStanding(ctx context.Context, c store.Collection) (standing, error) {
	done, err := readProgress(ctx, c)
	if err != nil {
		return standing{}, err
	}
	end, err := store.FeedEnd(ctx, c)
	if err != nil {
		return standing{}, err
	}
	at := standing{done: done, end: end, isBehind: !done.next().Cursor.IsAt(end)}
	if !at.isBehind || done.Cursor != "" {
		return at, nil
	}
	// A step would create a collection that does not exist.
	state, err := c.State(ctx)
	at.isBehind = state.Messages > 0
	return at, err
}

// CatchUp takes steps until the findings have all changes from before the call. It tells onStep how many each took in.
func CatchUp(ctx context.Context, c store.Collection, onStep func(changes int)) error {
	for {
		changes, more, err := Step(ctx, c, changesPerStep)
		if err != nil {
			return err
		}
		onStep(changes)
		if !more {
			return nil
		}
	}
}

// Step takes in up to most changes, and returns their number. more is false if it has reached the feed's end.
func Step(ctx context.Context, c store.Collection, most int) (changes int, more bool, _ error) {
	at, err := readStanding(ctx, c)
	if err != nil || !at.isBehind {
		return 0, false, err
	}
	after := at.done.next()
	page, err := feed.ReadOrRestart(ctx, c, after.Cursor, most)
	if err != nil {
		return 0, false, err
	}
	after.Cursor = page.Next
	end, err := store.FeedEnd(ctx, c)
	if err != nil {
		return 0, false, err
	}

	found, err := readChanges(ctx, c, page.Changes)
	if err != nil {
		return 0, false, fmt.Errorf("find tasks and entities: %w", err)
	}
	committed, err := found.commit(ctx, c, at.done, after)
	if err != nil {
		return 0, false, fmt.Errorf("store tasks and entities: %w", err)
	}
	if !committed {
		return 0, true, nil
	}
	return len(page.Changes), !after.Cursor.IsAt(end), nil
}

// A batch is what follows from some changes.
type batch struct {
	// messages are the new and changed ones, as they were read. findings has an entry for each.
	messages []*model.Message
	findings []model.Findings
	// settled are the new tasks, and the stored ones whose state may have changed.
	settled []Settled
}

func readChanges(ctx context.Context, c store.Collection, changes []feed.Change) (*batch, error) {
	selection := store.Selection{Bodies: true, Attached: true}
	for _, change := range changes {
		if change.Type == model.MessageAdded || change.Type == model.MessageChanged {
			selection.IDs = append(selection.IDs, change.ID)
		}
	}
	messages, err := c.Messages(ctx, selection)
	if err != nil {
		return nil, err
	}
	b := &batch{messages: messages, findings: make([]model.Findings, len(messages))}
	ns := model.NamespaceOf(c.Name())
	parallel.Each(ctx, len(messages), func(i int) {
		m := messages[i]
		b.findings[i] = model.Findings{Message: m.ID, Mentions: entities.Find(ns, m), Tasks: tasks.Find(ns, m)}
	})
	b.settled, err = b.settle(ctx, c, changes)
	return b, err
}

// settle works out the states of the new tasks, and of the stored ones that the changes may affect.
func (b *batch) settle(ctx context.Context, c store.Collection, changes []feed.Change) ([]Settled, error) {
	changed := map[model.ID]bool{}
	// shrunk has the threads that have lost a message, or in which one may have changed its date.
	shrunk := map[model.ID]bool{}
	for _, change := range changes {
		changed[change.ID] = true
		shrunk[change.FormerThread] = true
		if change.Type == model.MessageChanged {
			shrunk[change.Thread] = true
		}
	}
	threads := feed.ThreadsOf(changes)
	if len(threads) == 0 {
		return nil, nil
	}
	all, err := c.Tasks(ctx, store.TaskQuery{Threads: threads})
	if err != nil {
		return nil, err
	}
	read := model.ByID(b.messages)
	all = slices.DeleteFunc(all, func(t store.DatedTask) bool { return read[t.Message] != nil })
	for i, m := range b.messages {
		for _, t := range b.findings[i].Tasks {
			all = append(all, store.DatedTask{Task: t, Thread: m.Thread, Date: m.Date})
		}
	}
	return settle(ctx, c, all, read, func(t store.DatedTask, following []*model.Message) bool {
		isChanged := func(m *model.Message) bool { return changed[m.ID] }
		// An answer may have been given another parent within its thread.
		hasLostAnswer := t.AnsweredBy != model.None && !slices.Contains(model.IDsOf(following), t.AnsweredBy)
		return changed[t.Message] || shrunk[t.Thread] || hasLostAnswer || slices.ContainsFunc(following, isChanged)
	})
}

// commit stores the batch, unless another process was quicker or one of its messages has changed meanwhile.
func (b *batch) commit(ctx context.Context, c store.Collection, before, after progress) (committed bool, _ error) {
	err := c.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		committed = false
		current, err := readProgress(ctx, r)
		if err != nil || current != before {
			return nil, err
		}
		unchanged, err := store.AreUnchanged(ctx, r, b.messages)
		if err != nil || !unchanged {
			return nil, err
		}
		// A verdict is read under the lock, so that closing a task is never undone.
		settled, err := WithVerdicts(ctx, r, b.settled)
		if err != nil {
			return nil, err
		}
		states := map[model.ID]model.TaskState{}
		for _, t := range settled {
			states[t.ID] = t.TaskState
		}
		committed = true
		record := model.JSONRecord(model.FindingsRecord, progressKey, after)
		return &model.Changeset{Findings: b.findings, TaskStates: states, Records: []model.Record{record}}, nil
	})
	return committed, err
}
