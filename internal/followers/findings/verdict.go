package findings

import (
	"context"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
)

// A Verdict is a person's or an agent's word on a task. It outranks Skein's guess.
type Verdict struct {
	Status string    `json:"status" enum:"open,closed"`
	By     string    `json:"by"`
	Time   time.Time `json:"time"`
}

// verdictKey is the same in every collection, so that a verdict outlasts an export. It has
// the sender, since anyone can reuse a Message-ID.
func (t Settled) verdictKey() string {
	m := t.Source
	return model.Digest(m.Kind, m.MessageID, m.Handle(m.From), t.Text)
}

// WithVerdicts returns the tasks with the verdicts that a collection has for them, and with the states that those give.
func WithVerdicts(ctx context.Context, r store.Reader, all []Settled) ([]Settled, error) {
	keys := make([]string, len(all))
	for i, t := range all {
		keys[i] = t.verdictKey()
	}
	verdicts, err := store.GetAll[Verdict](ctx, r, model.VerdictRecord, keys...)
	if err != nil {
		return nil, err
	}
	all = slices.Clone(all)
	for i, key := range keys {
		if v := verdicts[key]; v != nil {
			all[i].Verdict = v
			all[i].TaskState = model.TaskState{Status: v.Status}
		}
	}
	return all, nil
}

// Decide closes a task or opens it again, and returns it as it then is. status is [model.TaskClosed] or [model.TaskOpen].
func Decide(ctx context.Context, c store.Collection, by audit.Actor, t Settled, status string) (decided Settled, _ error) {
	err := c.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		sources, err := r.Messages(ctx, store.Selection{IDs: []model.ID{t.Message}})
		if err != nil {
			return nil, err
		}
		if len(sources) == 0 {
			return nil, usererr.New(usererr.NotFound, "the task's message has just been removed, and the task with it")
		}
		current, err := WithVerdicts(ctx, r, []Settled{t})
		if err != nil {
			return nil, err
		}
		decided = current[0]
		if decided.Verdict != nil && decided.Verdict.Status == status {
			return nil, nil
		}
		decided.Verdict = &Verdict{Status: status, By: by.By, Time: model.Now()}
		decided.TaskState = model.TaskState{Status: status}
		changes := &model.Changeset{
			TaskStates: map[model.ID]model.TaskState{t.ID: decided.TaskState},
			Records:    []model.Record{model.JSONRecord(model.VerdictRecord, t.verdictKey(), decided.Verdict)},
		}
		entry := audit.Entry{Actor: by, Action: "close task", IDs: []string{t.ID.String()}}
		if status == model.TaskOpen {
			entry.Action = "reopen task"
		}
		return changes, audit.Append(ctx, r, changes, entry)
	})
	return decided, err
}
