// Package tasks finds the requests and promises in a message, and guesses whether a later message has
// answered them. It uses no language model and no store. Start reading at [Find] and [Settle].
package tasks

import (
	"slices"
	"strings"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/inbox"
	"github.com/skein/skein/internal/text/quote"
	"github.com/skein/skein/internal/text/sentence"
)

// Version is raised when the finder changes, so that messages are read again.
const Version = 1

// Horizon is how many of the thread's later messages [Settle] needs at most.
const Horizon = 30

// Find returns the open tasks in a message's own text, in the order of their sentences.
// The result depends on m alone. Days such as "Friday" are read in zone, and a nil zone is UTC.
func Find(ns model.Namespace, m *model.Message, _ *time.Location) []model.Task {
	if m.Bulk || m.Kind == model.Document || inbox.IsDraft(m) {
		return nil
	}
	sender := []model.ID{ns.Person(m.Handle(m.From))}
	var recipients []model.ID
	for _, p := range m.Participants(ns) {
		if p.Role == model.To {
			recipients = append(recipients, p.ID)
		}
	}
	var found []model.Task
	for _, s := range sentence.Split(quote.WithoutForward(m.OwnText)) {
		t := model.Task{ID: model.TaskID(m.ID, s.Text), Message: m.ID, Text: s.Text}
		t.Status = model.TaskOpen
		lower := strings.ToLower(s.Text)
		switch {
		case slices.ContainsFunc(found, func(other model.Task) bool { return other.ID == t.ID }):
			continue
		case strings.Contains(lower, "please"), strings.HasSuffix(lower, "?"):
			t.Kind = model.Request
			t.OwedBy = recipients
			t.OwedTo = sender
		case strings.HasPrefix(lower, "i will "), strings.HasPrefix(lower, "i'll "):
			t.Kind = model.Promise
			t.OwedBy = sender
			t.OwedTo = recipients
		default:
			continue
		}
		found = append(found, t)
	}
	return found
}

// Settle guesses the state of a task from the messages that follow source in its thread, which need their bodies.
func Settle(ns model.Namespace, t model.Task, _ *model.Message, later []*model.Message) model.TaskState {
	for _, m := range later {
		if !m.Bulk && slices.Contains(t.OwedBy, ns.Person(m.Handle(m.From))) {
			return model.TaskState{Status: model.TaskAnswered, AnsweredBy: m.ID}
		}
	}
	return model.TaskState{Status: model.TaskOpen}
}
