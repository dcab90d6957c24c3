package service

import (
	"context"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/inbox"
	"github.com/skein/skein/internal/followers/findings"
	"github.com/skein/skein/internal/query/about"
	"github.com/skein/skein/internal/store"
)

// A Party is someone who owes a task, or is owed it.
type Party = about.Party

// A Task is a request or a promise, with the message that makes it.
type Task struct {
	ID         model.ID `json:"id"`
	Collection string   `json:"collection"`
	Kind       string   `json:"kind" enum:"request,promise"`
	Text       string   `json:"text" doc:"The sentence, as it stands in the message."`

	OwedBy []Party `json:"owed_by,omitempty" doc:"None means a whole list or channel."`
	OwedTo []Party `json:"owed_to,omitempty"`
	Owed   string  `json:"owed,omitempty" enum:"by_me,to_me" doc:"Set if one side is an own address."`

	Due      time.Time `json:"due,omitzero" doc:"In the sender's zone, so that its day is the one that they meant."`
	DueWords string    `json:"due_words,omitempty" doc:"The words that due was read from."`

	Status     string            `json:"status" enum:"open,answered,closed"`
	Guess      bool              `json:"guess,omitempty" doc:"Skein has guessed the status from a later message."`
	AnsweredBy model.ID          `json:"answered_by,omitzero" doc:"That message."`
	Verdict    *findings.Verdict `json:"verdict,omitempty" doc:"Who has closed the task, or opened it again."`

	SourceID  model.ID  `json:"source_id" doc:"The id of the message."`
	MessageID string    `json:"message_id"`
	ThreadID  model.ID  `json:"thread_id"`
	Subject   string    `json:"subject,omitempty"`
	Date      time.Time `json:"date,omitzero"`
	Flags     []string  `json:"flags,omitempty" doc:"Those of the message."`
}

// The values of [Task.Owed].
const (
	OwedByMe = "by_me"
	OwedToMe = "to_me"
)

// A taskReader turns the stored tasks of one view into what the session may see of them.
type taskReader struct {
	view store.View
	// whole is only for the verdicts, since a narrowed view has no records.
	whole store.Collection
	owner inbox.Owner
	// isNarrowed says that a stored status may rest on a message outside the view.
	isNarrowed bool
}

func (s *Session) taskReader(ctx context.Context, v store.View) (*taskReader, error) {
	whole, err := s.handle().Collection(v.Name())
	if err != nil {
		return nil, err
	}
	owner, err := s.service.ownerOf(ctx, whole)
	return &taskReader{view: v, whole: whole, owner: owner, isNarrowed: s.key.Only != ""}, err
}

// taskPageSize is how many tasks are read at once.
const taskPageSize = 100

// A taskSelection is a query, with the conditions that no store applies.
type taskSelection struct {
	store.TaskQuery
	// admits tests a task as it is stored, and keeps tests it with its message, which costs more. Either may be nil.
	admits func(model.Task) bool
	keeps  func(Task) bool
}

// list returns up to limit of the selected tasks, the latest first.
func (r *taskReader) list(ctx context.Context, wanted taskSelection, limit int) (kept []Task, _ error) {
	q := wanted.TaskQuery
	q.Limit = taskPageSize
	if r.isNarrowed && slices.Contains(q.Statuses, model.TaskOpen) {
		q.Statuses = append(slices.Clone(q.Statuses), model.TaskAnswered)
	}
	for page, err := range store.NewHorizon().LatestTasks(ctx, r.view, q) {
		if err != nil {
			return nil, err
		}
		if wanted.admits != nil {
			page = slices.DeleteFunc(page, func(t store.DatedTask) bool { return !wanted.admits(t.Task) })
		}
		settled, err := r.settle(ctx, page)
		if err != nil {
			return nil, err
		}
		for _, t := range settled {
			task := r.present(t)
			hasStatus := wanted.Statuses == nil || slices.Contains(wanted.Statuses, task.Status)
			if hasStatus && (wanted.keeps == nil || wanted.keeps(task)) {
				kept = append(kept, task)
			}
		}
		if len(kept) >= limit {
			return kept[:limit], nil
		}
	}
	return kept, nil
}

// settle gives stored tasks their messages, their verdicts, and the states that the view bears out.
func (r *taskReader) settle(ctx context.Context, stored []store.DatedTask) ([]findings.Settled, error) {
	settled, err := findings.AsStored(ctx, r.view, stored)
	if err != nil {
		return nil, err
	}
	if r.isNarrowed {
		if err := r.withoutHiddenAnswers(ctx, settled); err != nil {
			return nil, err
		}
	}
	return findings.WithVerdicts(ctx, r.whole, settled)
}

// withoutHiddenAnswers works out the state again of each task whose answer is outside the view.
func (r *taskReader) withoutHiddenAnswers(ctx context.Context, tasks []findings.Settled) error {
	var answers []model.ID
	for _, t := range tasks {
		answers = append(answers, t.AnsweredBy)
	}
	messages, err := r.view.Messages(ctx, store.Selection{IDs: model.Distinct(answers)})
	if err != nil {
		return err
	}
	visible := model.ByID(messages)
	var unsure []store.DatedTask
	position := map[model.ID]int{}
	for i, t := range tasks {
		if t.Status == model.TaskAnswered && visible[t.AnsweredBy] == nil {
			tasks[i].TaskState = model.TaskState{Status: model.TaskOpen}
			unsure = append(unsure, tasks[i].DatedTask)
			position[t.ID] = i
		}
	}
	if len(unsure) == 0 {
		return nil
	}
	again, err := findings.SettleIn(ctx, r.view, unsure)
	for _, t := range again {
		tasks[position[t.ID]].TaskState = t.TaskState
	}
	return err
}

func (r *taskReader) present(t findings.Settled) Task {
	m := t.Source
	task := Task{
		ID: t.ID, Collection: r.view.Name(), Kind: t.Kind, Text: t.Text, DueWords: t.DueWords,
		Status: t.Status, Guess: t.Status == model.TaskAnswered, AnsweredBy: t.AnsweredBy, Verdict: t.Verdict,
		SourceID: m.ID, MessageID: m.MessageID, ThreadID: m.Thread, Subject: m.Title(), Date: m.Date, Flags: m.Flags,
	}
	if !t.Due.IsZero() {
		task.Due = t.Due.In(m.SendersZone())
	}
	for _, party := range about.Parties(model.NamespaceOf(r.view.Name()), m) {
		if slices.Contains(t.OwedBy, party.ID) {
			task.OwedBy = append(task.OwedBy, party)
		}
		if slices.Contains(t.OwedTo, party.ID) {
			task.OwedTo = append(task.OwedTo, party)
		}
	}
	task.Owed = r.ownSide(task, m)
	return task
}

// ownSide returns the value of [Task.Owed].
func (r *taskReader) ownSide(t Task, m *model.Message) string {
	sender, recipient := OwedToMe, OwedByMe
	recipients := t.OwedBy
	if t.Kind == model.Promise {
		sender, recipient = recipient, sender
		recipients = t.OwedTo
	}
	switch {
	case slices.ContainsFunc(recipients, func(p Party) bool { return r.owner.Is(p.Address) }):
		return recipient
	case r.owner.Wrote(m):
		return sender
	case len(recipients) > 0:
		return ""
	}
	// A direct message names no recipient.
	if _, state := r.owner.StateOf([]*model.Message{m}); state == inbox.Unanswered {
		return recipient
	}
	return ""
}

func (s Shown) addTasks(tasks []Task) {
	for _, t := range tasks {
		s.Add(t.Collection, t.SourceID)
	}
}
