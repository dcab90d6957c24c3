package brief

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/query/about"
	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/service"
)

// maxNamedParties is how many of those who owe a task, or are owed it, an item names.
const maxNamedParties = 3

// A TaskState is the part of an item that makes it a task.
type TaskState struct {
	ID     string `json:"id" jsonschema:"close_task takes this"`
	Status string `json:"status"`
	Due    string `json:"due,omitempty"`
}

// Tasks returns requests and promises, the latest first.
func Tasks(ctx context.Context, s *service.Session, r Request, filter service.TaskFilter) (*Answer, error) {
	return compose(ctx, s, "list tasks", r, func(reads *service.Session) (*material, error) {
		list, err := reads.Tasks(ctx, r.Request, filter)
		if err != nil {
			return choicesIn(err)
		}
		next := func(shown, _ int) string {
			if shown < len(list.Tasks) {
				return list.Tasks[shown-1].Cursor()
			}
			return list.NextCursor
		}
		m := &material{items: taskItems("", list.Tasks), page: page{minBytes: minMessageBytes, next: next}}
		m.Notice = list.Notice
		return m, nil
	})
}

// TaskAnswer returns an answer with one task that the session has logged already.
func TaskAnswer(t *service.Task) *Answer { return singlePage(taskItems("", []service.Task{*t})) }

// taskItems returns an item for each task. Its id is that of the task's message, which is the evidence.
func taskItems(why string, tasks []service.Task) []fullItem {
	items := make([]fullItem, len(tasks))
	for i, t := range tasks {
		item := newItem(t.Collection, t.SourceID, t.Date)
		item.setReplyIDs(t.MessageID, nil)
		item.Task = &TaskState{ID: t.ID.String(), Status: t.Status}
		if t.Guess {
			item.Task.Status += " (a guess, from message " + t.AnsweredBy.String() + ")"
		}
		if !t.Due.IsZero() {
			item.Task.Due = t.Due.Format(time.RFC3339)
		}
		item.Why = strings.TrimPrefix(why+"; "+t.Kind, "; ")
		switch t.Owed {
		case service.OwedByMe:
			item.Why += ", which you owe"
		case service.OwedToMe:
			item.Why += ", which you are owed"
		}
		item.Flags = t.Flags
		item.heading = []string{partyNames(t.OwedBy) + " owes " + partyNames(t.OwedTo), t.Subject}
		item.body = t.Text
		items[i] = item
	}
	return items
}

func partyNames(parties []about.Party) string {
	if len(parties) == 0 {
		return "someone"
	}
	var names []string
	for _, p := range first(parties, maxNamedParties) {
		names = append(names, nameOf(p.Address))
	}
	if len(parties) > maxNamedParties {
		names = append(names, "others")
	}
	return strings.Join(names, ", ")
}

// contextTasks is how many open tasks with the correspondent a context has.
const contextTasks = 4

// openTasks returns the latest open tasks that the correspondent owes or is owed.
func (b *contextBuilder) openTasks(ctx context.Context) ([]fullItem, error) {
	const why = "open task with the same person"
	if b.exchange.Correspondent == "" {
		return nil, nil
	}
	tasks, err := b.reads.OpenTasksWith(ctx, b.request.Collection, b.exchange.Correspondent, contextTasks)
	if err != nil || b.query.Within == "" {
		return taskItems(why, tasks), err
	}
	var sources []model.ID
	for _, t := range tasks {
		sources = append(sources, t.SourceID)
	}
	matching, err := b.reads.Matching(ctx, b.request.Request, search.Query{Text: b.query.Within}, sources)
	return taskItems(why, slices.DeleteFunc(tasks, func(t service.Task) bool { return !matching[t.SourceID] })), err
}
